// Where populations live. Streaming is only addressing, and this is the one file that knows it.
//
// Each direction has its own buffer, so a grid may be larger than the device's largest one. Memory
// holds populations after collision. Every axis wraps around; boundaries replace what that brings.
//
//   ping-pong            f_i(x) is in plane i at x
//   in place, even step  f_i(x) is in plane opposite(i) at x
//   in place, odd step   f_i(x) is in plane i at x + c_i
//
// In place is the AA pattern of Bailey et al., ICPP 2009: a cell writes exactly the slots that it
// read, so cells can be updated in any order.

#define SOURCE_PARAMETER(i) global stored *restrict source##i,
#if IN_PLACE
#define TARGET_PARAMETER(i)
#define TARGET(i) SOURCE(i)
#else
#define TARGET_PARAMETER(i) global stored *restrict target##i,
#define TARGET(i) target##i + i * PLANE_SKEW,
#endif
// The skew keeps the planes out of each other's cache sets on a CPU.
#define SOURCE(i) source##i + i * PLANE_SKEW,

// The cells along each axis, and the length of a row padded to whole vectors.
typedef struct {
    int nx, ny, nz, pitch;
} Grid;

// A kernel's first parameters, and the value to make of them. `step` counts the finished steps.
// GRID is `grid`, or the same numbers compiled in.
#define POPULATION_PARAMETERS \
    FOR_PLANES(SOURCE_PARAMETER) FOR_PLANES(TARGET_PARAMETER) const ulong step, const Grid grid
#define POPULATIONS(odd) {{FOR_PLANES(SOURCE)}, {FOR_PLANES(TARGET)}, GRID, odd}

typedef struct {
    global stored *source[Q];
    global stored *target[Q];
    Grid grid;
    bool odd;
} Populations;

INLINE int wrap(const int coordinate, const int shift, const int size) {
    if (shift < 0) return coordinate == 0 ? size - 1 : coordinate - 1;
    if (shift > 0) return coordinate == size - 1 ? 0 : coordinate + 1;
    return coordinate;
}

INLINE INDEX index_of(const Grid grid, const int3 cell) {
    return ((INDEX)cell.z * grid.ny + cell.y) * grid.pitch + cell.x;
}

// For a launch with a work-item for each cell. False for the surplus.
INLINE bool find_cell(const Grid grid, int3 *cell) {
    *cell = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    return cell->x < grid.nx && cell->y < grid.ny;
}

INLINE int3 neighbour(const Grid grid, const int3 cell, const int3 by) {
    return (int3)(wrap(cell.x, by.x, grid.nx), wrap(cell.y, by.y, grid.ny),
                  wrap(cell.z, by.z, grid.nz));
}

INLINE INDEX row_along(const Grid grid, const int3 cell, const int i, const int steps) {
    const int3 by = (int3)(0, steps * VELOCITY[i][1], steps * VELOCITY[i][2]);
    return index_of(grid, neighbour(grid, (int3)(0, cell.y, cell.z), by));
}

// Whole vectors wrap at the padded end of a row. The cells where that differs from nx are listed.
INLINE int row_end(const Grid grid) { return LANES > 1 ? grid.pitch : grid.nx; }

// Only the outer lanes can wrap.
INLINE int lane_x(const Grid grid, const int x, const int lane, const int shift) {
    const bool outer = lane == (shift < 0 ? 0 : LANES - 1);
    return outer ? wrap(x + lane, shift, row_end(grid)) : x + lane + shift;
}

INLINE bool wraps(const Grid grid, const int x, const int shift) {
    return x == (shift < 0 ? 0 : row_end(grid) - LANES);
}

// NVIDIA moves 16-bit vectors faster as words.
#if BITS == 16 && LANES == 2
typedef uint words;
#elif BITS == 16 && LANES == 4
typedef uint2 words;
#elif BITS == 16 && LANES == 8
typedef uint4 words;
#else
typedef storeds words;
#endif
typedef union {
    words whole;
    storeds lanes;
} Aligned;
typedef PASTE(STORED_TYPE, 2) stored2;

INLINE storeds load_aligned(global const stored *at) {
    const Aligned bits = {*(global const words *)at};
    return bits.lanes;
}

// The lanes from x + shift on. In place, no slot of another work-item may be touched.
INLINE storeds load_lanes(const Grid grid, global const stored *row, const INDEX start, const int x,
                          const int shift) {
    if (shift == 0) return load_aligned(row + (start + x));
    if (UNALIGNED_VECTORS && !wraps(grid, x, shift)) return GATHER(row + (start + x + shift));
    stored lanes[LANES + 2];
    if (!IN_PLACE && LANES > 1) {
        const int outer = shift < 0 ? 0 : LANES - 1;
        SCATTER(load_aligned(row + (start + x)), lanes + 1 - shift);
        lanes[1 + outer] = row[start + lane_x(grid, x, outer, shift)];
    } else {
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            if (LANES == 4 && lane == 1) {
                vstore2(*(global const stored2 *)(row + (start + x) + 1 + shift), 0, lanes + 2);
            } else if (LANES != 4 || lane != 2) {
                lanes[1 + lane] = row[start + lane_x(grid, x, lane, shift)];
            }
        }
    }
    return GATHER(lanes + 1);
}

INLINE void store_lanes(const Grid grid, global stored *row, const INDEX start, const int x,
                        const int shift, const storeds bits) {
    if (shift == 0) {
        Aligned aligned;
        aligned.lanes = bits;
        *(global words *)(row + (start + x)) = aligned.whole;
    } else if (UNALIGNED_VECTORS && !wraps(grid, x, shift)) {
        SCATTER(bits, row + (start + x + shift));
    } else {
        stored lanes[LANES + 2];
        SCATTER(bits, lanes);
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            if (LANES == 4 && lane == 1) {
                *(global stored2 *)(row + (start + x) + 1 + shift) = vload2(0, lanes + 1);
            } else if (LANES != 4 || lane != 2) {
                row[start + lane_x(grid, x, lane, shift)] = lanes[lane];
            }
        }
    }
}

// The plane that holds population i after the last step.
INLINE global stored *plane_of(const Populations *p, const int i) {
    global stored *const own = p->source[i], *const other = p->source[opposite(i)];
    return IN_PLACE && !p->odd ? other : own;
}

// The same for an i that is not known when compiling. Indexing, or a choice that the compiler turns
// into that, pushes the planes' addresses out of a GPU's registers and costs four times the time.
INLINE global stored *choose_plane(const Populations *p, const int i) {
    const int wanted = IN_PLACE && !p->odd ? opposite(i) : i;
    size_t plane = 0;
    FOR_DIRECTIONS(j) plane |= (size_t)p->source[j] & -(size_t)(j == wanted);
    return (global stored *)plane;
}

// Population i, in its plane, of the cell `back` steps behind `cell` along c_i.
INLINE reals load_from(const Populations *p, global const stored *plane, const int3 cell,
                       const int i, const int back) {
    const int steps = (IN_PLACE && p->odd) - back;
    return decode(load_lanes(p->grid, plane, row_along(p->grid, cell, i, steps), cell.x,
                             steps * VELOCITY[i][0]));
}

// Changes that population, between two steps.
INLINE void replace_in(const Populations *p, global stored *plane, const int3 cell, const int i,
                       const int back, const reals value) {
    const int steps = (IN_PLACE && p->odd) - back;
    store_lanes(p->grid, plane, row_along(p->grid, cell, i, steps), cell.x, steps * VELOCITY[i][0],
                encode(value));
}

// What streams into the cell in this step.
INLINE void load_incoming(const Populations *p, const int3 cell, reals *f) {
    FOR_DIRECTIONS(i) f[i] = load_from(p, plane_of(p, i), cell, i, 1);
}

// What the cell itself gave out in the last step.
INLINE void load_own(const Populations *p, const int3 cell, reals *f) {
    FOR_DIRECTIONS(i) f[i] = load_from(p, plane_of(p, i), cell, i, 0);
}

// What the cell gives out in this step.
INLINE void store_outgoing(const Populations *p, const int3 cell, const reals *f) {
    const int steps = IN_PLACE && !p->odd;
    FOR_DIRECTIONS(i) {
        global stored *plane = IN_PLACE && p->odd ? p->target[opposite(i)] : p->target[i];
        store_lanes(p->grid, plane, row_along(p->grid, cell, i, steps), cell.x,
                    steps * VELOCITY[i][0], encode(f[i]));
    }
}

INLINE void replace_own(const Populations *p, const int3 cell, const reals *f) {
    FOR_DIRECTIONS(i) replace_in(p, plane_of(p, i), cell, i, 0, f[i]);
}

// A plane of reals has one for each cell, in rows like those of the populations.
#define LANES_OF(plane, at) (*(global reals *)((plane) + (at)))
