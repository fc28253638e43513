// Loads and stores of LANES neighbouring cells of a row, shifted by up to one cell along x.
//
// Expects:
//   BITS: the bits of a stored value: 16, 32 or 64
//   LANES: the cells that one work-item takes
//   INDEX: the integer type of a cell's index
//   IN_PLACE: 1 if populations stream within one set of planes
//   UNALIGNED_VECTORS: 1 if rows are dense, and the device is fast at unaligned vector accesses

#include "lattice/geometry/grid.cl"

// Vectors wrap at the padded end of a row. The cells for which that is wrong are listed cells.
INLINE int row_end(const Grid grid) { return LANES > 1 ? grid.pitch : grid.nx; }

// Only the outer lanes can wrap, and a row that has ghosts never does.
INLINE int lane_x(const Grid grid, const int x, const int lane, const int shift) {
    const bool wraps = lane == (shift < 0 ? 0 : LANES - 1) && !grid.margin[0];
    return wraps ? wrap(x + lane, shift, row_end(grid)) : x + lane + shift;
}

INLINE bool wraps(const Grid grid, const int x, const int shift) {
    return !grid.margin[0] && x == (shift < 0 ? 0 : row_end(grid) - LANES);
}

// A lane that stays within its vector needs no address of its own. The compiler sees that only if
// the sum is too wide to wrap around.
INLINE size_t index_of_lane(const Grid grid, const INDEX start, const int x, const int lane,
                            const int shift) {
    const bool is_within = lane + shift >= 0 && lane + shift < LANES;
    if (is_within) return (size_t)index_in_row(grid, start, x) + (lane + shift);
    return index_in_row(grid, start, lane_x(grid, x, lane, shift));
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

// Loads the lanes from x + shift on. In place, it must not touch another work-item's slots.
INLINE storeds load_lanes(const Grid grid, global const stored *row, const INDEX start, const int x,
                          const int shift) {
    const INDEX at = index_in_row(grid, start, x);
    if (shift == 0) return load_aligned(row + at);
    if (UNALIGNED_VECTORS && !wraps(grid, x, shift)) return GATHER(row + (start + x + shift));
    stored lanes[LANES + 2];
    if (LANES > 1 && !IN_PLACE) {
        const int outer = shift < 0 ? 0 : LANES - 1;
        SCATTER(load_aligned(row + at), lanes + 1 - shift);
        lanes[1 + outer] = row[index_of_lane(grid, start, x, outer, shift)];
    } else {
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            if (LANES == 4 && lane == 1) {
                vstore2(*(global const stored2 *)(row + at + 1 + shift), 0, lanes + 2);
            } else if (LANES != 4 || lane != 2) {
                lanes[1 + lane] = row[index_of_lane(grid, start, x, lane, shift)];
            }
        }
    }
    return GATHER(lanes + 1);
}

INLINE void store_lanes(const Grid grid, global stored *row, const INDEX start, const int x,
                        const int shift, const storeds bits) {
    const INDEX at = index_in_row(grid, start, x);
    if (shift == 0) {
        Aligned aligned;
        aligned.lanes = bits;
        *(global words *)(row + at) = aligned.whole;
    } else if (UNALIGNED_VECTORS && !wraps(grid, x, shift)) {
        SCATTER(bits, row + (start + x + shift));
    } else {
        stored lanes[LANES + 2];
        SCATTER(bits, lanes);
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            if (LANES == 4 && lane == 1) {
                *(global stored2 *)(row + at + 1 + shift) = vload2(0, lanes + 1);
            } else if (LANES != 4 || lane != 2) {
                row[index_of_lane(grid, start, x, lane, shift)] = lanes[lane];
            }
        }
    }
}
