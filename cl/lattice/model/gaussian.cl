// Populations from their cumulants up to second order.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions

#include "lattice/model/stress.cl"

// Builds the populations that have no cumulant beyond second order.
//
// Their central moments are those of a Gaussian. `k[a + 3 b + 9 c]` starts as the central moment of
// orders a, b and c, less its value at rest. Each axis in turn is then transformed from the orders
// 0, 1, 2 to the velocities 0, 1, -1.
INLINE void rebuild_cumulant(const Moments *m, const Stress *stress, reals *out) {
    const real third = REAL(1.0) / 3;
    const int stride[3] = {1, 3, 9};
    reals k[27];
    UNROLL for (int n = 0; n < 27; n++) k[n] = 0;
    FOR_TRIANGLE(a, b) {
        const reals aa = stress->at[a][a], bb = stress->at[b][b], ab = stress->at[a][b];
        const int both = stride[a] + stride[b];
        k[both] = ab;
        if (a == b) continue;
        k[2 * both] = fma(2 * ab, ab, fma(aa, bb, third * (aa + bb)));
#if D == 3
        const int c = 3 - a - b;
        const reals ac = component(stress, a, c), bc = component(stress, b, c);
        const reals cc = stress->at[c][c];
        k[both + 2 * stride[c]] = fma(2 * ac, bc, (cc + third) * ab);
        k[26] += fma(2 * ab * ab, cc + third, third * fma(aa, bb, third * cc));
#endif
    }
#if D == 3
    k[26] = fma(stress->at[0][0] * stress->at[1][1], stress->at[2][2], k[26]);
    k[26] = fma(8 * stress->at[0][1] * stress->at[0][2], stress->at[1][2], k[26]);
#endif

    const real order_at_rest[3] = {1, 0, third};
    const real share_at_rest[3] = {2 * third, third / 2, third / 2};
    FOR_AXES(axis) UNROLL for (int n = 0; n < Q; n++) {
        const int s = stride[axis];
        if (n / s % 3 != 0) continue;
        real rest = 1;
        FOR_AXES(other) {
            const int digit = n / stride[other] % 3;
            rest *= other < axis ? share_at_rest[digit] : order_at_rest[digit];
        }
        const reals u = m->u[axis], first = fma(u, k[n] + rest, k[n + s]);
        const reals second = fma(u, first + k[n + s], k[n + 2 * s]);
        k[n] -= second;
        k[n + s] = (second + first) / 2;
        k[n + 2 * s] = (second - first) / 2;
    }
    reals sum = NOTHING;
    UNROLL for (int i = 1; i < Q; i++) {
        int n = 0;
        FOR_AXES(axis) n += stride[axis] * ((VELOCITY[i][axis] + 3) % 3);
        out[i] = fma((reals)WEIGHT[i], m->excess, k[n]);
        sum += out[i];
    }
    out[0] = m->excess - sum;
}
