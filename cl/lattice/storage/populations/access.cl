// Loads and stores of populations. Streaming is only a matter of addressing, which no other file
// knows.
//
// Each direction has a plane, which holds populations after collision. Boundaries replace the
// populations that stream in from solids and across the grid's faces.
//
//   ping-pong            f_i(x) is in plane i at x
//   in place, even step  f_i(x) is in plane opposite(i) at x
//   in place, odd step   f_i(x) is in plane i at x + c_i
//
// In place is the AA pattern of Bailey et al., ICPP 2009: a cell writes exactly the slots that it
// read, so cells can be updated in any order.
//
// Expects:
//   Q: the number of directions
//   INDEX: the integer type of a cell's index
//   IN_PLACE: 1 if populations stream within one set of planes

#include "device/prefetch.cl"
#include "lattice/storage/memory.cl"

// The plane that holds population i after the last step.
INLINE global stored *plane_of(const Populations *p, const int i) {
    global stored *const own = p->source[i], *const other = p->source[opposite(i)];
    return IN_PLACE && !p->odd ? other : own;
}

// The same for a direction that is not known at compile time.
INLINE global stored *choose_plane(const Populations *p, const int i) {
    return any_plane(p, IN_PLACE && !p->odd ? opposite(i) : i);
}

// Loads from `plane` population i of the cell that lies `back` steps behind `cell` along c_i.
INLINE reals load_from(const Populations *p, global const stored *plane, const int3 cell,
                       const int i, const int back) {
    const int steps = (IN_PLACE && p->odd) - back;
    return decode(load_lanes(p->grid, plane, row_along(p->grid, cell, i, steps), cell.x,
                             steps * VELOCITY[i][0]));
}

// Overwrites that population between two steps.
INLINE void replace_in(const Populations *p, global stored *plane, const int3 cell, const int i,
                       const int back, const reals value) {
    const int steps = (IN_PLACE && p->odd) - back;
    store_lanes(p->grid, plane, row_along(p->grid, cell, i, steps), cell.x, steps * VELOCITY[i][0],
                encode(value));
}

// Loads the populations that stream into the cell in this step.
INLINE void load_incoming(const Populations *p, const int3 cell, reals *f) {
    FOR_DIRECTIONS(i) f[i] = load_from(p, plane_of(p, i), cell, i, 1);
}

// Asks for those of the cell that lies some places further on in memory.
INLINE void prefetch_incoming(const Populations *p, const int3 cell, const int places) {
    FOR_DIRECTIONS(i) {
        const INDEX row = row_along(p->grid, cell, i, (IN_PLACE && p->odd) - 1);
        prefetch_value(plane_of(p, i) + index_in_row(p->grid, row, cell.x) + places);
    }
}

// Loads the cell's own populations, as its last collision left them.
INLINE void load_own(const Populations *p, const int3 cell, reals *f) {
    FOR_DIRECTIONS(i) f[i] = load_from(p, plane_of(p, i), cell, i, 0);
}

// Stores the result of the cell's collision in this step.
INLINE void store_outgoing(const Populations *p, const int3 cell, const reals *f) {
    const int steps = IN_PLACE && !p->odd;
    FOR_DIRECTIONS(i) {
        // A choice between two indices would keep all of `p` in a CPU's memory.
        global stored *const own = p->target[i], *const other = p->target[opposite(i)];
        global stored *plane = IN_PLACE && p->odd ? other : own;
        store_lanes(p->grid, plane, row_along(p->grid, cell, i, steps), cell.x,
                    steps * VELOCITY[i][0], encode(f[i]));
    }
}

INLINE void replace_own(const Populations *p, const int3 cell, const reals *f) {
    FOR_DIRECTIONS(i) replace_in(p, plane_of(p, i), cell, i, 0, f[i]);
}

// Like `replace_own`, for a small change that is repeated in every step.
INLINE void amend_own(const Populations *p, const int3 cell, const ulong step, const reals *f) {
    replace_own(p, cell, f);
}

INLINE Moments own_moments(const Populations *p, const int3 cell) {
    reals f[Q];
    load_own(p, cell, f);
    return moments_of(f);
}

// Loads one of the cell's own populations, whose direction is not known at compile time.
INLINE reals own_population(const Populations *p, const int3 cell, const int i) {
    return load_from(p, choose_plane(p, i), cell, i, 0);
}

// Loads the cell's k-th stored value, wherever the step's parity has put it.
INLINE reals load_kept(const Populations *p, const int3 cell, const int k) {
    return load_from(p, plane_of(p, k), cell, k, 0);
}

INLINE void replace_kept(const Populations *p, const int3 cell, const int k, const reals value) {
    replace_in(p, plane_of(p, k), cell, k, 0, value);
}
