// Where cells lie in a plane of memory, and how LANES of them move to and from it.
//
// A grid is cut into blocks of whole layers across its last axis. Cells keep their coordinates in
// the whole grid. Every axis wraps around, but for that one where it is cut: there a block has
// ghosts, which are layers that mirror its neighbours'.

typedef struct {
    int nx, ny, nz;
    int pitch;       // the length of a row, padded to whole vectors
    int first, end;  // the block's own layers
    int ghosts;      // on each side
} Grid;

// Some of those layers: `length` of them from each `stride`-th on, between `from` and `to`.
typedef struct {
    int from, to, stride, length;
} Layers;

#define LAST (D - 1)
#define UP ((int3)(0, D == 2, D == 3))

INLINE int layer_of(const int3 cell) { return D == 3 ? cell.z : cell.y; }

INLINE bool is_own(const Grid grid, const int3 cell) {
    return layer_of(cell) >= grid.first && layer_of(cell) < grid.end;
}

INLINE int wrap(const int coordinate, const int shift, const int size) {
    if (shift < 0) return coordinate == 0 ? size - 1 : coordinate - 1;
    if (shift > 0) return coordinate == size - 1 ? 0 : coordinate + 1;
    return coordinate;
}

INLINE INDEX index_of(const Grid grid, const int3 cell) {
    const int layer = layer_of(cell) - (grid.first - grid.ghosts);
    return (D == 3 ? (INDEX)layer * grid.ny + cell.y : (INDEX)layer) * grid.pitch + cell.x;
}

// For a launch with a work-item for each of the block's cells. False for the surplus.
INLINE bool find_cell(const Grid grid, int3 *cell) {
    *cell = (int3)(get_global_id(0), get_global_id(1), get_global_id(2)) + grid.first * UP;
    return cell->x < grid.nx && cell->y < (D == 3 ? grid.ny : grid.end);
}

INLINE int3 neighbour(const Grid grid, const int3 cell, const int3 by) {
    const int3 wrapped = (int3)(wrap(cell.x, by.x, grid.nx), wrap(cell.y, by.y, grid.ny),
                                wrap(cell.z, by.z, grid.nz));
    return grid.ghosts ? select(wrapped, cell + by, -UP) : wrapped;
}

// The ghost of a cell that lies near the block on the far side of a wrap, or else the cell itself.
INLINE int3 near_image(const Grid grid, const int3 cell) {
    const int size = D == 3 ? grid.nz : grid.ny, layer = layer_of(cell);
    const int turns = (layer < grid.first - REACH) - (layer >= grid.end + REACH);
    return cell + turns * size * UP;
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
    if (LANES > 1 && !IN_PLACE) {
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

// A plane of reals has one for each cell, in rows like those of the populations.
#define LANES_OF(plane, at) (*(global reals *)((plane) + (at)))
#define FLAGS_OF(flags, at) (*(global const WIDE(uchar) *)((flags) + (at)))

INLINE truths is_bulk(const WIDE(uchar) flags) {
    return PASTE(convert_, WIDE(TRUTH_TYPE))(flags) == FLAG_BULK;
}
