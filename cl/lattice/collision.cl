// Collisions of populations in registers. The regularised one ends in stress.cl.

typedef struct {
    real even;     // the rate at which the stress relaxes
    real odd;      // and, with two relaxation times, the part that is odd in direction
    real subgrid;  // 18 sqrt(2) times the square of Smagorinsky's constant
} Rates;

// The relaxation time with Smagorinsky's eddy viscosity, which depends on the strain, which the
// stress gives through that same time. Hou et al., Fields Inst. Commun. 6, 151 (1996).
INLINE reals turbulent_time(const Stress *stress, const real tau, const real subgrid) {
    reals square = NOTHING;
    FOR_TRIANGLE(a, b) square = fma((a == b ? 1 : 2) * stress->at[a][b], stress->at[a][b], square);
    return (tau + sqrt(fma((reals)subgrid, sqrt(square), (reals)(tau * tau)))) / 2;
}

// Ginzburg, Adv. Water Resour. 28, 1171 (2005). Equal rates are BGK.
INLINE void collide_trt(const reals *f, const Moments *m, const reals even_rate,
                        const reals odd_rate, reals *out) {
    reals half_sum = NOTHING;
    const reals keep_even = (1 - even_rate) / 2, keep_odd = (1 - odd_rate) / 2;
    FOR_PAIRS(i) {
        const reals even = fma(keep_even, f[i] + f[i + 1], even_equilibrium(i, m, even_rate));
        const reals odd = fma(keep_odd, f[i] - f[i + 1], odd_equilibrium(i, m, odd_rate));
        out[i] = even + odd;
        out[i + 1] = even - odd;
        half_sum += even;
    }
    out[0] = fma((reals)-2, half_sum, m->excess);
}

#if CUMULANT
// The populations with no cumulant beyond the second. Geier et al., Comput. Math. Appl. 70, 507
// (2015).
//
// The central moments are then a Gaussian's. `k[a + 3 b + 9 c]` starts as that of the orders a, b
// and c, less its value at rest. Each axis in turn is changed from orders to velocities 0, 1, -1.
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
#endif

// Returns the eddy viscosity, and changes the rate to go with it.
INLINE reals add_eddies(const Stress *stress, const Rates rates, reals *rate) {
    if (!SUBGRID) return 0;
    const reals tau = turbulent_time(stress, 1 / rates.even, rates.subgrid);
    *rate = 1 / tau;
    return (tau - 1 / rates.even) * (REAL(1.0) / 3);
}
