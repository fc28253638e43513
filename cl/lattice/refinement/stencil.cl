// A cell in the overlap of two levels, with a work-item for each. It takes its values and their
// gradients from samples of the coarse cells around it.
//
// Expects:
//   D: the number of dimensions
//   FINE_SAMPLE: the bit of a sample's place that says that the fine level has made it

#include "lattice/model/moments.cl"

typedef struct {
    int cell[3];
    uint sources;  // where the places of its samples start
    uint weights;  // where their factors start
    uint count;
} OverlapCell;

// A sample has a factor in each term of a `Taylor`.
#define STENCIL_PARAMETERS                                                         \
    global const OverlapCell *restrict cells, const uint count,                    \
        global const uint *restrict sources, global const real *restrict weights,  \
        global const real4 *restrict coarse, global const real4 *restrict fine
#define STENCILS {sources, weights, coarse, fine}

typedef struct {
    global const uint *sources;
    global const real *weights;
    global const real4 *coarse, *fine;
} Stencils;

INLINE real4 sample_at(const Stencils *all, const uint n) {
    const uint place = all->sources[n];
    return (place & FINE_SAMPLE ? all->fine : all->coarse)[place & ~FINE_SAMPLE];
}

// A Taylor series: the value, the three derivatives, the second derivatives along each axis, and
// the mixed ones across each axis.
#define TERMS 10
// A cell, and its neighbours across its sides and its edges.
#define MOST_SAMPLES (2 * D * D + 1)

typedef struct {
    real4 value, by[3], twice[3], mixed[3];
} Taylor;

// Differences from one sample keep a uniform field exact.
INLINE Taylor interpolate(const Stencils *all, const OverlapCell *own) {
    const real4 first = sample_at(all, own->sources);
    Taylor sum = {0};
    // A loop of fixed length lets its loads overlap. Beyond the count it takes the first sample.
    UNROLL for (uint wanted = 1; wanted < MOST_SAMPLES; wanted++) {
        const uint n = wanted < own->count ? wanted : 0;
        const real4 sample = sample_at(all, own->sources + n) - first;
        global const real *weight = all->weights + TERMS * (own->weights + n);
        sum.value = fma(weight[0], sample, sum.value);
        FOR_AXES(k) sum.by[k] = fma(weight[1 + k], sample, sum.by[k]);
        FOR_AXES(k) sum.twice[k] = fma(weight[4 + k], sample, sum.twice[k]);
        UNROLL for (int k = D == 3 ? 0 : 2; k < 3; k++) {
            sum.mixed[k] = fma(weight[7 + k], sample, sum.mixed[k]);
        }
    }
    sum.value += first;
    return sum;
}

// The derivative along the velocity of direction i.
INLINE real4 derivative_along(const int i, const real4 *by) {
    return VELOCITY[i][0] * by[0] + VELOCITY[i][1] * by[1] + VELOCITY[i][2] * by[2];
}

INLINE real4 second_derivative_along(const int i, const Taylor *own) {
    constant int *c = VELOCITY[i];
    real4 sum = 0;
    UNROLL for (int k = 0; k < 3; k++) {
        sum += c[k] * c[k] * own->twice[k] + 2 * c[(k + 1) % 3] * c[(k + 2) % 3] * own->mixed[k];
    }
    return sum;
}
