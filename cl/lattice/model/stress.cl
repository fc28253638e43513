// The non-equilibrium stress of populations in registers.
//
// Expects:
//   D: the number of dimensions

#include "lattice/model/moments.cl"

// A symmetric tensor, of which the upper triangle is used.
typedef struct {
    reals at[3][3];
} Stress;

#define FOR_TRIANGLE(a, b) FOR_AXES(a) FOR_AXES(b) if (a <= b)

INLINE reals component(const Stress *stress, const int a, const int b) {
    return a < b ? stress->at[a][b] : stress->at[b][a];
}

INLINE Stress second_moments(const reals *f) {
    Stress flux;
    FOR_TRIANGLE(a, b) {
        reals sum = NOTHING;
        FOR_PAIRS(i) sum = add_signed(sum, VELOCITY[i][a] * VELOCITY[i][b], f[i] + f[i + 1]);
        flux.at[a][b] = sum;
    }
    return flux;
}

// The traceless non-equilibrium part of the second moments.
INLINE Stress stress_from(Stress flux, const Moments *m) {
    reals trace = NOTHING;
    FOR_TRIANGLE(a, b) flux.at[a][b] = fma(-m->u[a], m->u[b], flux.at[a][b]);
    FOR_AXES(a) trace += flux.at[a][a];
    FOR_AXES(a) flux.at[a][a] = fma(trace, (reals)(REAL(-1.0) / D), flux.at[a][a]);
    return flux;
}
