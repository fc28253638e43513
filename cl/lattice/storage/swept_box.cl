// The box of cells that one launch of the bulk sweeps over, and which of them it updates.
//
// Expects:
//   D: the number of dimensions
//   FLAG_BULK: the flag of a cell in the bulk
//   FLAG_OVERLAP: the bit that marks the overlap with another level, or 0 if there is one level
//   FLAG_COVERED: the bit that marks a cell which a body that moves has covered

#include "lattice/geometry/grid.cl"

typedef struct {
    int min[3], max[3];  // along x it has whole vectors
    int length;          // the layers through which one work-group marches
} SweptBox;

// The box spans an axis before the last unless the block is cut across it. Saying so lets the
// compiler use what it knows of the grid.
INLINE int3 swept_min(const Grid grid, const SweptBox box) {
    return (int3)(grid.margin[0] ? box.min[0] : 0, D == 2 || grid.margin[1] ? box.min[1] : 0,
                  D == 3 ? box.min[2] : 0);
}

INLINE int3 swept_max(const Grid grid, const SweptBox box) {
    return (int3)(grid.margin[0] ? box.max[0] : grid.pitch,
                  D == 2 || grid.margin[1] ? box.max[1] : grid.ny, D == 3 ? box.max[2] : 1);
}

#define FLAGS_OF(flags, at) (*(global const WIDE(uchar) *)((flags) + (at)))

INLINE truths is_bulk(const WIDE(uchar) flags) {
    return (PASTE(convert_, WIDE(TRUTH_TYPE))(flags) & ~(FLAG_OVERLAP | FLAG_COVERED)) == FLAG_BULK;
}
