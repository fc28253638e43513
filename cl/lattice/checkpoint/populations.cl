// Copies populations to and from a checkpoint. There each cell's own values lie side by side, so
// the file does not depend on the streaming pattern.
//
// Expects:
//   PLANES: the number of values stored for each cell
//   FLAG_SOLID: the flag of a solid cell
//   load_kept, replace_kept: from the storage scheme's `access.cl`

#include "lattice/geometry/runs.cl"
#include "lattice/storage/memory.cl"

kernel void export_populations(POPULATION_PARAMETERS, global const uchar *flags,
                               RUN_PARAMETERS, global stored *staged) {
    int3 cell;
    if (!find_cell_in_runs(RUNS, &cell)) return;
    const Populations p = POPULATIONS(step & 1);
    const bool solid = flags[index_of(p.grid, cell)] == FLAG_SOLID;
    UNROLL for (int k = 0; k < PLANES; k++) {
        staged[PLANES * get_global_id(0) + k] = encode(solid ? 0 : load_kept(&p, cell, k));
    }
}

kernel void import_populations(POPULATION_PARAMETERS, RUN_PARAMETERS,
                               global const stored *staged) {
    int3 cell;
    if (!find_cell_in_runs(RUNS, &cell)) return;
    const Populations p = POPULATIONS(step & 1);
    UNROLL for (int k = 0; k < PLANES; k++) {
        replace_kept(&p, cell, k, decode(staged[PLANES * get_global_id(0) + k]));
    }
}
