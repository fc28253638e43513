// Moves cells between a block and a message for its neighbour, a work-item for each.

// `count` cells: those of a list, or whole layers from `layer` on. In the message, each of their
// values in turn has a row of them.
typedef struct {
    ulong offset;  // in bytes
    uint count;
    uint listed;
    int layer;
    int way;      // along the last axis, of the populations to take; zero for all
    uint inward;  // whether to read the message
    uint ahead;   // whether the step that is under way counts as done
} Parcel;

#define PARCEL_PARAMETERS const Parcel parcel, global const int *cells, global uchar *message

INLINE int3 cell_in_parcel(const Grid grid, const Parcel *parcel, global const int *cells) {
    if (parcel->listed) return vload3(get_global_id(0), cells);
    const int x = (uint)get_global_id(0) % grid.nx, row = (uint)get_global_id(0) / grid.nx;
    return (D == 3 ? (int3)(x, row % grid.ny, row / grid.ny) : (int3)(x, row, 0)) +
           parcel->layer * UP;
}

kernel void pass_populations(POPULATION_PARAMETERS, PARCEL_PARAMETERS) {
    if (get_global_id(0) >= parcel.count) return;
    const Populations p = POPULATIONS((step + parcel.ahead) & 1);
    const int3 cell = cell_in_parcel(grid, &parcel, cells);
    global stored *slot = (global stored *)(message + parcel.offset) + get_global_id(0);
    UNROLL for (int k = 0; k < PLANES; k++) {
        if (parcel.way != 0 && !crosses(k, parcel.way)) continue;
        if (parcel.inward) replace_kept(&p, cell, k, decode(*slot));
        else *slot = encode(load_kept(&p, cell, k));
        slot += parcel.count;
    }
}

kernel void pass_plane(const Grid grid, global real *plane, PARCEL_PARAMETERS) {
    if (get_global_id(0) >= parcel.count) return;
    global real *own = plane + index_of(grid, cell_in_parcel(grid, &parcel, cells));
    global real *slot = (global real *)(message + parcel.offset) + get_global_id(0);
    if (parcel.inward) *own = *slot;
    else *slot = *own;
}
