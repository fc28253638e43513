// The halo exchange: copies cells between a block and a message for its neighbour, with a work-item
// for each cell.
//
// Expects:
//   D: the number of dimensions
//   PLANES: the number of values stored for each cell
//   load_kept, replace_kept, crosses: from the storage scheme's `access.cl`

#include "lattice/storage/memory.cl"

// A part of a message with `count` cells: those of a list, or whole layers from `layer` on. It
// holds the first value of every cell, then the second, and so on.
typedef struct {
    ulong offset;  // in bytes
    uint count;
    uint listed;
    int layer;
    int way;      // copy the populations with this velocity along the last axis, or all if zero
    uint unpack;  // whether to read the message, not write it
    uint ahead;   // whether the step that is under way counts as done
} HaloSegment;

#define SEGMENT_PARAMETERS const HaloSegment segment, global const int *cells, global uchar *message

INLINE int3 cell_in_segment(const Grid grid, const HaloSegment *segment, global const int *cells) {
    if (segment->listed) return vload3(get_global_id(0), cells);
    const int x = (uint)get_global_id(0) % grid.nx, row = (uint)get_global_id(0) / grid.nx;
    return (D == 3 ? (int3)(x, row % grid.ny, row / grid.ny) : (int3)(x, row, 0)) +
           segment->layer * UP;
}

kernel void copy_halo_populations(POPULATION_PARAMETERS, SEGMENT_PARAMETERS) {
    if (get_global_id(0) >= segment.count) return;
    const Populations p = POPULATIONS((step + segment.ahead) & 1);
    const int3 cell = cell_in_segment(grid, &segment, cells);
    global stored *slot = (global stored *)(message + segment.offset) + get_global_id(0);
    UNROLL for (int k = 0; k < PLANES; k++) {
        if (segment.way != 0 && !crosses(k, segment.way)) continue;
        if (segment.unpack) replace_kept(&p, cell, k, decode(*slot));
        else *slot = encode(load_kept(&p, cell, k));
        slot += segment.count;
    }
}

kernel void copy_halo_plane(const Grid grid, global real *plane, SEGMENT_PARAMETERS) {
    if (get_global_id(0) >= segment.count) return;
    global real *own = plane + index_of(grid, cell_in_segment(grid, &segment, cells));
    global real *slot = (global real *)(message + segment.offset) + get_global_id(0);
    if (segment.unpack) *own = *slot;
    else *slot = *own;
}
