// The relaxation of the stress, for the operators that need only the moments up to second order.
//
// Expects:
//   INDEX: the integer type of a cell's index
//   FORCED: 1 if there is a body force

#include "lattice/model/collision/operator.cl"

// Replaces the second moments by the stress after the collision, and sets what the cell publishes.
// Returns the lanes that diverged.
INLINE truths relax_unpublished(const Update *update, const int3 cell, const INDEX at,
                                const ulong step, Moments *m, Stress *second, Moments *midway,
                                reals *eddy) {
    reals force[3], rate;
    const Moments before = *m;
    evaluate_force(update, cell, at, step, m, force);
    FOR_TRIANGLE(a, b) if (FORCED) {
        const reals work = fma(m->u[a], force[b], m->u[b] * force[a]);
        second->at[a][b] = fma(work, (reals)REAL(0.5), second->at[a][b]);
    }
    *second = stress_from(*second, m);
    *midway = *m;
    *eddy = find_rate(update, cell, at, step, second, &rate);
    FOR_TRIANGLE(a, b) second->at[a][b] *= 1 - rate;
    const truths failed = is_supersonic(m);
    // A weak force is rounded alike in every step, so it is added whole and rounded only once.
    FOR_AXES(k) if (FORCED) m->u[k] = before.u[k] + force[k];
    return failed;
}

INLINE truths relax_moments(const Update *update, const int3 cell, const INDEX at, const ulong step,
                            const truths active, Moments *m, Stress *second) {
    Moments midway;
    reals eddy;
    const truths failed = relax_unpublished(update, cell, at, step, m, second, &midway, &eddy);
    publish(update->published, at, active, &midway, eddy);
    return failed;
}
