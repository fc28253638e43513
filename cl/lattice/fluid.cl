// The update of the fluid in a cell. The formulas are its acceleration.

#define UPDATE_PARAMETERS const Rates rates, INPUT_PARAMETERS PUBLISHED_PARAMETERS
#define UPDATE {rates, INPUTS, PUBLISHED}

typedef struct {
    Rates rates;
    Inputs inputs;
    global real *published[D + 3];
} Update;

// Half of the source term of Guo, Zheng and Shi, Phys. Rev. E 65, 046308 (2002). One half before a
// collision and one after it make the force of second order.
INLINE void add_half_force(const Moments *m, const reals *force, const reals *f, reals *out) {
    reals power = NOTHING;
    FOR_AXES(k) power = fma(m->u[k], force[k], power);
    out[0] = f[0];
    FOR_PAIRS(i) {
        const reals odd = REAL(1.5) * WEIGHT[i] * along(i, force);
        const reals even = fma(3 * odd, along(i, m->u), REAL(-1.5) * WEIGHT[i] * power);
        out[i] = f[i] + (even + odd);
        out[i + 1] = f[i + 1] + (even - odd);
        out[0] = fma((reals)-2, even, out[0]);
    }
}

// Gives the force, and adds half of it to the velocity.
INLINE void push(const Update *update, const int3 cell, const INDEX at, const ulong step,
                 Moments *m, reals *force) {
    if (!FORCED) return;
    evaluate(&update->inputs, cell, at, step + 1, force);
    FOR_AXES(k) m->u[k] = fma(force[k], (reals)REAL(0.5), m->u[k]);
}

// The lanes that are supersonic. A comparison with NaN is false, so this catches that too, and an
// overflow of half precision.
INLINE truths has_failed(const Moments *m) {
    return !(speed_squared(m) < (reals)(REAL(1.0) / 3));
}

// A collision that needs only the moments up to the second. It leaves the stress in their place.
INLINE truths relax_moments(const Update *update, const int3 cell, const INDEX at, const ulong step,
                            const truths active, Moments *m, Stress *second) {
    reals force[3], rate = update->rates.even;
    push(update, cell, at, step, m, force);
    FOR_TRIANGLE(a, b) if (FORCED) {
        const reals work = fma(m->u[a], force[b], m->u[b] * force[a]);
        second->at[a][b] = fma(work, (reals)REAL(0.5), second->at[a][b]);
    }
    *second = stress_from(*second, m);
    publish(update->published, at, active, m, add_eddies(second, update->rates, &rate));
    FOR_TRIANGLE(a, b) second->at[a][b] *= 1 - rate;
    const truths failed = has_failed(m);
    FOR_AXES(k) if (FORCED) m->u[k] = fma(force[k], (reals)REAL(0.5), m->u[k]);
    return failed;
}

// Returns the lanes that have failed.
INLINE truths update_cell(const Update *update, const int3 cell, const INDEX at, const ulong step,
                          const truths active, const reals *incoming, reals *out) {
    Moments m = moments_of(incoming);
#if REGULARIZED || CUMULANT
    Stress stress = second_moments(incoming);
    const truths failed = relax_moments(update, cell, at, step, active, &m, &stress);
#if REGULARIZED
    rebuild_regularized(&m, &stress, out);
#else
    rebuild_cumulant(&m, &stress, out);
#endif
    return failed;
#else
    reals force[3], pushed[Q], rate = update->rates.even;
    push(update, cell, at, step, &m, force);
    if (FORCED) add_half_force(&m, force, incoming, pushed);
    const reals *f = FORCED ? pushed : incoming;
    const Stress stress = stress_from(second_moments(f), &m);
    publish(update->published, at, active, &m, add_eddies(&stress, update->rates, &rate));
    collide_trt(f, &m, rate, SUBGRID ? rate : (reals)update->rates.odd, out);
    if (FORCED) add_half_force(&m, force, out, out);
    return has_failed(&m);
#endif
}
