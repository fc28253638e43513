// The halo exchange: copies cells between a block and the messages for its neighbours, with a
// work-item for each cell.
//
// Expects:
//   PLANES: the number of values stored for each cell
//   load_kept, replace_kept: from the storage scheme's `access.cl`

#include "lattice/storage/memory.cl"

typedef struct {
    int cell[3];
    uint planes;  // a bit for each stored value that is copied
    uint offset;  // where those lie in the messages, counted in values
} HaloCell;

// With `unpack` the messages are read, not written.
#define HALO_PARAMETERS \
    global const HaloCell *restrict cells, const uint count, global uchar *messages, const uint unpack

// With `ahead`, the step that is under way counts as done.
kernel void copy_halo_populations(POPULATION_PARAMETERS, const uint ahead, HALO_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS((step + ahead) & 1);
    const HaloCell own = cells[get_global_id(0)];
    const int3 cell = vload3(0, own.cell);
    global stored *slot = (global stored *)messages + own.offset;
    UNROLL for (int k = 0; k < PLANES; k++) {
        if (!(own.planes >> k & 1)) continue;
        if (unpack) replace_kept(&p, cell, k, decode(*slot));
        else *slot = encode(load_kept(&p, cell, k));
        slot++;
    }
}

kernel void copy_halo_plane(GRID_PARAMETERS, global real *plane, HALO_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const HaloCell own = cells[get_global_id(0)];
    global real *value = plane + index_of(GRID, vload3(0, own.cell));
    global real *slot = (global real *)messages + own.offset;
    if (unpack) *value = *slot;
    else *slot = *value;
}
