// Collisions of populations in registers. Each sets all but the rest population, and returns their
// sum.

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
INLINE reals collide_trt(const reals *f, const Moments *m, const reals even_rate,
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
    return 2 * half_sum;
}

// The third Hermite moment along a, b and c that follows from the velocity and the stress.
INLINE reals third_moment(const Moments *m, const Stress *stress, const int a, const int b,
                          const int c) {
    const reals pair = fma(m->u[a], m->u[b], component(stress, a, b));
    if (a == b) return fma(2 * m->u[a], component(stress, a, c), pair * m->u[c]);
    return fma(m->u[a], component(stress, b, c),
               fma(m->u[b], component(stress, a, c), pair * m->u[c]));
}

// The populations that have these moments and what follows from them, after Malaspinas,
// arXiv:1505.06900. Without the third order, a uniform stream is unstable at a low viscosity.
//
// On a set that lacks corners, the moments xxy and yzz overlap, but their sum and difference do
// not. THIRD_ORDER has a factor for each of those, and one for xyz; zero where the set has no room.
INLINE reals rebuild_regularized(const Moments *m, const Stress *stress, reals *out) {
    const real factor[3] = THIRD_ORDER, third = REAL(1.0) / 3;
    reals sum[3], difference[3], half_sum = NOTHING;
    FOR_AXES(b) {
        const reals one = third_moment(m, stress, (b + 1) % D, (b + 1) % D, b);
        const reals other = D == 3 ? third_moment(m, stress, (b + 2) % D, (b + 2) % D, b) : NOTHING;
        sum[b] = D == 3 ? one + other : one;
        difference[b] = one - other;
    }
    FOR_PAIRS(i) {
        reals projected = NOTHING, odd = odd_equilibrium(i, m, (reals)1);
        FOR_TRIANGLE(a, b) {
            const reals part = (a == b ? 1 : 2) * stress->at[a][b];
            projected = add_signed(projected, VELOCITY[i][a] * VELOCITY[i][b], part);
        }
        FOR_AXES(b) if (VELOCITY[i][b] != 0) {
            const real weight = WEIGHT[i] * VELOCITY[i][b];
            const real one = (VELOCITY[i][(b + 1) % D] != 0) - third;
            const real other = D == 3 ? (VELOCITY[i][(b + 2) % D] != 0) - third : 0;
            odd = fma((reals)(weight * factor[0] * (one + other)), sum[b], odd);
            if (one == other) continue;
            odd = fma((reals)(weight * factor[1] * (one - other)), difference[b], odd);
        }
        const real corner = WEIGHT[i] * VELOCITY[i][0] * VELOCITY[i][1] * VELOCITY[i][2];
        if (corner != 0) {
            odd = fma((reals)(corner * factor[2]), third_moment(m, stress, 0, 1, D - 1), odd);
        }
        const reals even =
            fma((reals)(REAL(4.5) * WEIGHT[i]), projected, even_equilibrium(i, m, (reals)1));
        out[i] = even + odd;
        out[i + 1] = even - odd;
        half_sum += even;
    }
    return 2 * half_sum;
}

// The same with no cumulant beyond the second. Geier et al., Comput. Math. Appl. 70, 507 (2015).
//
// The central moments are then a Gaussian's. `k[a + 3 b + 9 c]` starts as that of the orders a, b
// and c, less its value at rest. Each axis in turn is changed from orders to velocities 0, 1, -1.
INLINE reals rebuild_cumulant(const Moments *m, const Stress *stress, reals *out) {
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
    return sum;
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
    const reals moving = rebuild_regularized(m, &stress, out);
#elif CUMULANT
    const reals moving = rebuild_cumulant(m, &stress, out);
#else
    const reals moving = collide_trt(f, m, even_rate, odd_rate, out);
#endif
    // The rest population takes the remainder, so rounded weights cannot make the mass drift.
    out[0] = m->excess - moving;
    return eddy;
}
