// The update of the fluid in a cell, for sweep.cl. The formulas are its acceleration.

#define UPDATE_PARAMETERS const Rates rates, INPUT_PARAMETERS PUBLISHED_PARAMETERS
#define UPDATE {rates, INPUTS, PUBLISHED}

typedef struct {
    Rates rates;
    Inputs inputs;
    global real *published[D + 3];
} Update;

// Half of the source term of Guo, Zheng and Shi, Phys. Rev. E 65, 046308 (2002). One half before a
// collision and one after it make the force of second order, whatever the collision.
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

// Returns the lanes that are supersonic or not finite.
INLINE truths update_cell(const Update *update, const int3 cell, const INDEX at, const ulong step,
                          const truths active, const reals *f, reals *out) {
    Moments m = moments_of(f);
#if FORCED
    reals force[3], pushed[Q];
    evaluate(&update->inputs, cell, at, step + 1, force);
    FOR_AXES(k) m.u[k] = fma(force[k], (reals)REAL(0.5), m.u[k]);
    add_half_force(&m, force, f, pushed);
    const reals eddy = collide(pushed, &m, update->rates, out);
    add_half_force(&m, force, out, out);
#else
    const reals eddy = collide(f, &m, update->rates, out);
#endif
    publish(update->published, at, active, &m, eddy);
    // A comparison with NaN is false, so this catches it too, and an overflow of half precision.
    return !(speed_squared(&m) < (reals)(REAL(1.0) / 3));
}
