// Populations from their Hermite expansion up to third order, after Malaspinas, arXiv:1505.06900.
//
// Expects:
//   D: the number of dimensions
//   THIRD_ORDER: three normalisations of the third-order moments

#include "lattice/model/stress.cl"

// The third Hermite moment along a, b and c, by recursion from the velocity and the stress.
INLINE reals third_moment(const Moments *m, const Stress *stress, const int a, const int b,
                          const int c) {
    const reals pair = fma(m->u[a], m->u[b], component(stress, a, b));
    if (a == b) return fma(2 * m->u[a], component(stress, a, c), pair * m->u[c]);
    return fma(m->u[a], component(stress, b, c),
               fma(m->u[b], component(stress, a, c), pair * m->u[c]));
}

// Builds the populations that have these moments and this stress. Without the third order, a
// uniform stream is unstable at a low viscosity.
//
// On a velocity set without corner directions the moments xxy and yzz are not orthogonal, but their
// sum and difference are. THIRD_ORDER has a normalisation for each of those two and one for xyz,
// which is zero where the set cannot represent the moment. The terms are ordered so that directions
// share them.
INLINE void rebuild_regularized(const Moments *m, const Stress *stress, reals *out) {
    const real factor[3] = THIRD_ORDER, third = REAL(1.0) / 3;
    reals sum[3], difference[3], half_sum = NOTHING, trace = NOTHING;
    Stress flux;
    FOR_TRIANGLE(a, b) flux.at[a][b] = fma(m->u[a], m->u[b], stress->at[a][b]);
    FOR_AXES(b) {
        const reals one = third_moment(m, stress, (b + 1) % D, (b + 1) % D, b);
        const reals other = D == 3 ? third_moment(m, stress, (b + 2) % D, (b + 2) % D, b) : NOTHING;
        sum[b] = D == 3 ? one + other : one;
        difference[b] = one - other;
        trace += flux.at[b][b];
    }
    FOR_PAIRS(i) {
        const real correction = fourth_moment_correction(i);
        // Both terms in the trace share one factor, since a second value would spill in f64.
        reals even = fma((reals)(correction - REAL(1.5) * WEIGHT[i]), trace, WEIGHT[i] * m->excess);
        reals odd = NOTHING;
        FOR_AXES(b) if (VELOCITY[i][b] != 0) {
            even = fma((reals)(REAL(4.5) * WEIGHT[i] - correction), flux.at[b][b], even);
            const real one = (VELOCITY[i][(b + 1) % D] != 0) - third;
            const real other = D == 3 ? (VELOCITY[i][(b + 2) % D] != 0) - third : 0;
            reals part = 3 * WEIGHT[i] * m->u[b];
            part = fma((reals)(WEIGHT[i] * factor[0] * (one + other)), sum[b], part);
            if (one != other) {
                part = fma((reals)(WEIGHT[i] * factor[1] * (one - other)), difference[b], part);
            }
            odd = add_signed(odd, VELOCITY[i][b], part);
        }
        FOR_TRIANGLE(a, b) if (a < b && VELOCITY[i][a] * VELOCITY[i][b] != 0) {
            even =
                fma((reals)(9 * WEIGHT[i] * VELOCITY[i][a] * VELOCITY[i][b]), flux.at[a][b], even);
        }
        const real corner = WEIGHT[i] * VELOCITY[i][0] * VELOCITY[i][1] * VELOCITY[i][2];
        if (corner != 0) {
            odd = fma((reals)(corner * factor[2]), third_moment(m, stress, 0, 1, D - 1), odd);
        }
        out[i] = even + odd;
        out[i + 1] = even - odd;
        half_sum += even;
    }
    // The rest population takes the remainder, so rounded weights cannot make the mass drift.
    out[0] = fma((reals)-2, half_sum, m->excess);
}
