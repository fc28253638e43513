// Sets the fluid, and prepares it for its first step, with a work-item for each cell.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   INDEX: the integer type of a cell's index
//   FORCED: 1 if there is a body force
//   load_own, replace_own: from the storage scheme's `access.cl`

#include "lattice/geometry/runs.cl"
#include "lattice/model/hermite.cl"
#include "lattice/model/published.cl"
#include "lattice/step/view.cl"

kernel void set_equilibrium(POPULATION_PARAMETERS, RUN_PARAMETERS, global const real4 *staged) {
    int3 cell;
    if (!find_cell_in_runs(RUNS, &cell)) return;
    const Populations p = POPULATIONS(step & 1);
    const real4 given = staged[get_global_id(0)];
    const Moments m = {given.w, {given.x, given.y, given.z}};
    real f[Q];
    equilibrium(&m, f);
    replace_own(&p, cell, f);
}

// Leaves a fluid that has just been set as a step would have left it. The regularised collision
// leaves third-order moments, so they are added here to make every storage scheme start alike.
kernel void start_fluid(VIEW_PARAMETERS, const uint regularized PUBLISHED_PARAMETERS) {
    int3 cell;
    if (!find_cell(GRID, &cell)) return;
    const INDEX at = index_of(GRID, cell);
    const View view = VIEW;
    global real *const planes[D + 3] = PUBLISHED;
    real f[Q], force[3];
    load_own(&view.populations, cell, f);
    const Moments m = moments_of(f);
    publish(planes, at, !is_solid(&view, cell), &m, 0);
    if (!(FORCED || regularized) || is_solid(&view, cell)) return;
    const Stress stress = stress_from(second_moments(f), &m);
    evaluate(&view.inputs, cell, at, view.time, force);
    FOR_DIRECTIONS(i) f[i] = fma(REAL(1.5) * WEIGHT[i], along(i, force), f[i]);
    const Moments forced = moments_of(f);
    if (regularized) rebuild_regularized(&forced, &stress, f);
    replace_own(&view.populations, cell, f);
}
