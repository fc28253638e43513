// Copies populations to and from a checkpoint. There each cell's own values lie side by side, so
// the file does not depend on the streaming pattern.
//
// Expects:
//   PLANES: the number of values stored for each cell
//   FLAG_SOLID: the flag of a solid cell
//   load_kept, replace_kept: from the storage scheme's `access.cl`

#include "lattice/geometry/chunk.cl"
#include "lattice/storage/memory.cl"

kernel void export_populations(POPULATION_PARAMETERS, global const uchar *flags,
                               const CellChunk chunk, global stored *staged) {
    if (get_global_id(0) >= chunk.count) return;
    const Populations p = POPULATIONS(step & 1);
    const int3 cell = cell_in(&chunk);
    const bool solid = flags[index_of(grid, cell)] == FLAG_SOLID;
    UNROLL for (int k = 0; k < PLANES; k++) {
        staged[PLANES * get_global_id(0) + k] = encode(solid ? 0 : load_kept(&p, cell, k));
    }
}

kernel void import_populations(POPULATION_PARAMETERS, const CellChunk chunk,
                               global const stored *staged) {
    if (get_global_id(0) >= chunk.count) return;
    const Populations p = POPULATIONS(step & 1);
    const int3 cell = cell_in(&chunk);
    UNROLL for (int k = 0; k < PLANES; k++) {
        replace_kept(&p, cell, k, decode(staged[PLANES * get_global_id(0) + k]));
    }
}
