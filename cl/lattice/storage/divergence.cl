// Records the step and the cell in which a run first diverges.
//
// Expects:
//   LANES: the cells that one work-item takes

#include "lattice/model/lanes.cl"

typedef struct {
    ulong step;
    uint cell[3];
    uint field;  // what diverged: 0 for nothing, 1 for the fluid, and 2 + n for scalar n
} Divergence;

INLINE void record_divergence(global Divergence *divergence, const truths failed, const uint field,
                              const ulong step, const int3 cell) {
    if (!ANY(failed) || atomic_cmpxchg(&divergence->field, 0, field) != 0) return;
    TRUTH_TYPE lanes[LANES];
    SCATTER(failed, lanes);
    int first = 0;
    UNROLL for (int lane = LANES - 1; lane >= 0; lane--) first = lanes[lane] ? lane : first;
    divergence->step = step + 1;
    vstore3(convert_uint3(cell + (int3)(first, 0, 0)), 0, divergence->cell);
}
