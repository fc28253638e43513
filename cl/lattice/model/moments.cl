// Moments and equilibrium of populations in registers, in lattice units.
//
// A population is stored as its difference from rest, f - w. The equilibrium is the incompressible
// one of He and Luo, J. Stat. Phys. 88, 927 (1997), in which momentum equals velocity and density
// stands for pressure. Direction 0 is rest, and directions 2k - 1 and 2k are opposite.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   VELOCITIES, WEIGHTS: the velocity set, as initialisers
//   FOURTH_MOMENT_DEFECT: the share of zz that a second-order expansion leaves missing from xxyy

#include "lattice/model/lanes.cl"

constant int VELOCITY[Q][3] = VELOCITIES;
constant real WEIGHT[Q] = WEIGHTS;

#define FOR_DIRECTIONS(i) UNROLL for (int i = 0; i < Q; i++)
#define FOR_PAIRS(i) UNROLL for (int i = 1; i < Q; i += 2)
#define FOR_AXES(k) UNROLL for (int k = 0; k < D; k++)

typedef struct {
    reals excess;  // density minus one
    reals u[3];
} Moments;

INLINE int opposite(const int i) { return i == 0 ? 0 : i + 2 * (i & 1) - 1; }

// Sums start from negative zero: adding to it changes no number, so the compiler drops the
// addition.
#define NOTHING ((reals)REAL(-0.0))

// Returns sum + sign * value, for a sign that is known once loops are unrolled.
INLINE reals add_signed(const reals sum, const int sign, const reals value) {
    return sign > 0 ? sum + value : sign < 0 ? sum - value : sum;
}

INLINE Moments moments_of(const reals *f) {
    Moments m = {f[0], {NOTHING, NOTHING, NOTHING}};
    FOR_PAIRS(i) {
        m.excess += f[i] + f[i + 1];
        FOR_AXES(k) m.u[k] = add_signed(m.u[k], VELOCITY[i][k], f[i] - f[i + 1]);
    }
    return m;
}

INLINE reals speed_squared(const Moments *m) {
    reals sum = m->u[0] * m->u[0];
    FOR_AXES(k) if (k > 0) sum = fma(m->u[k], m->u[k], sum);
    return sum;
}

// The dot product of a vector with the velocity of direction i.
INLINE reals along(const int i, const reals *vector) {
    reals sum = NOTHING;
    FOR_AXES(k) sum = add_signed(sum, VELOCITY[i][k], vector[k]);
    return sum;
}

// On D3Q19 an expansion to second order gives the moment xxyy a false term in zz, and likewise for
// the other axes, which drives a cross flow in a straight pipe (Bauer, Silva and Ruede, J. Comput.
// Phys. 405, 109111, 2020). Adding this multiple of the second moments along the axes on which
// direction i does not move removes that term, and changes no lower moment.
INLINE real fourth_moment_correction(const int i) {
    const int axes = abs(VELOCITY[i][0]) + abs(VELOCITY[i][1]) + abs(VELOCITY[i][2]);
    return FOURTH_MOMENT_DEFECT * (axes == 0 ? 1 : axes == 1 ? REAL(-0.5) : REAL(0.25));
}

// The parts of the equilibrium that are even and odd in direction, times `scale`.
INLINE reals even_equilibrium(const int i, const Moments *m, const reals scale) {
    const reals cu = along(i, m->u);
    reals rest = WEIGHT[i] * scale * fma((reals)REAL(-1.5), speed_squared(m), m->excess);
    FOR_AXES(k) if (VELOCITY[i][k] == 0 && fourth_moment_correction(i) != 0) {
        rest = fma(scale * (m->u[k] * m->u[k]), (reals)fourth_moment_correction(i), rest);
    }
    return fma(REAL(4.5) * WEIGHT[i] * scale * cu, cu, rest);
}

INLINE reals odd_equilibrium(const int i, const Moments *m, const reals scale) {
    return 3 * WEIGHT[i] * scale * along(i, m->u);
}

INLINE void equilibrium(const Moments *m, reals *f) {
    const reals whole = 1;
    FOR_DIRECTIONS(i) f[i] = even_equilibrium(i, m, whole) + odd_equilibrium(i, m, whole);
}
