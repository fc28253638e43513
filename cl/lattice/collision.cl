// Collisions of populations in registers. Each sets all but the rest population.

typedef struct {
    real even;     // the rate at which the stress relaxes
    real odd;      // and, with two relaxation times, the part that is odd in direction
    real subgrid;  // 18 sqrt(2) times the square of Smagorinsky's constant
} Rates;

// A symmetric tensor, of which the upper triangle is used.
typedef struct {
    reals at[3][3];
} Stress;

#define FOR_TRIANGLE(a, b) FOR_AXES(a) FOR_AXES(b) if (a <= b)

INLINE reals component(const Stress *stress, const int a, const int b) {
    return a < b ? stress->at[a][b] : stress->at[b][a];
}

// The second moment beyond equilibrium, without its trace.
INLINE Stress stress_of(const reals *f, const Moments *m) {
    Stress stress;
    FOR_TRIANGLE(a, b) {
        reals sum = NOTHING;
        FOR_PAIRS(i) sum = add_signed(sum, VELOCITY[i][a] * VELOCITY[i][b], f[i] + f[i + 1]);
        stress.at[a][b] = fma(-m->u[a], m->u[b], sum);
    }
    reals trace = NOTHING;
    FOR_AXES(a) trace += stress.at[a][a];
    FOR_AXES(a) stress.at[a][a] = fma(trace, (reals)(REAL(-1.0) / D), stress.at[a][a]);
    return stress;
}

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
    const reals keep_even = (1 - even_rate) / 2, keep_odd = (1 - odd_rate) / 2;
    FOR_PAIRS(i) {
        const reals even = fma(keep_even, f[i] + f[i + 1], even_equilibrium(i, m, even_rate));
        const reals odd = fma(keep_odd, f[i] - f[i + 1], odd_equilibrium(i, m, odd_rate));
        out[i] = even + odd;
        out[i + 1] = even - odd;
    }
}

// The populations that have these moments and nothing beyond them. Latt and Chopard, Math. Comput.
// Simul. 72, 165 (2006).
INLINE void rebuild_regularized(const Moments *m, const Stress *stress, reals *out) {
    FOR_PAIRS(i) {
        reals projected = NOTHING;
        FOR_TRIANGLE(a, b) {
            const reals part = (a == b ? 1 : 2) * stress->at[a][b];
            projected = add_signed(projected, VELOCITY[i][a] * VELOCITY[i][b], part);
        }
        const reals even =
            fma((reals)(REAL(4.5) * WEIGHT[i]), projected, even_equilibrium(i, m, (reals)1));
        out[i] = even + odd_equilibrium(i, m, (reals)1);
        out[i + 1] = even - odd_equilibrium(i, m, (reals)1);
    }
}

// The same with no cumulant beyond the second. Geier et al., Comput. Math. Appl. 70, 507 (2015).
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
    FOR_DIRECTIONS(i) {
        int n = 0;
        FOR_AXES(axis) n += stride[axis] * ((VELOCITY[i][axis] + 3) % 3);
        out[i] = fma((reals)WEIGHT[i], m->excess, k[n]);
    }
}

// Returns the eddy viscosity.
INLINE reals collide(const reals *f, const Moments *m, const Rates rates, reals *out) {
    Stress stress = stress_of(f, m);
    reals even_rate = rates.even, odd_rate = rates.odd, eddy = 0;
#if SUBGRID
    const reals tau = turbulent_time(&stress, 1 / rates.even, rates.subgrid);
    odd_rate = even_rate = 1 / tau;
    eddy = (tau - 1 / rates.even) * (REAL(1.0) / 3);
#endif
    FOR_TRIANGLE(a, b) stress.at[a][b] *= 1 - even_rate;
#if REGULARIZED
    rebuild_regularized(m, &stress, out);
#elif CUMULANT
    rebuild_cumulant(m, &stress, out);
#else
    collide_trt(f, m, even_rate, odd_rate, out);
#endif
    return eddy;
}
