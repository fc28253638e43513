// Restriction: the mean over some children of a coarse cell, with a work-item for each such cell.
// A coarse level samples its own cells as if each were the only child.
//
// Expects:
//   D: the number of dimensions

#include "lattice/step/view.cl"

typedef struct {
    int cell[3];    // the first child
    uint children;  // a bit for each child that counts, with x varying fastest
} __attribute__((aligned(16))) SampledCell;

#define SAMPLE_PARAMETERS \
    global const SampledCell *restrict cells, const uint count, global real4 *restrict samples

#define FOR_CHILDREN(own, n) for (int n = 0; n < 1 << D; n++) if (own.children >> n & 1)

INLINE int3 child_of(const SampledCell *own, const int n) {
    return vload3(0, own->cell) + ((int3)n >> (int3)(0, 1, 2) & 1);
}

kernel void restrict_moments(VIEW_PARAMETERS, SAMPLE_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const View view = VIEW;
    const SampledCell own = cells[get_global_id(0)];
    real4 sum = 0;
    // Without branches, the loads of all children overlap.
    if (popcount(own.children) == 1 << D) {
        UNROLL for (int n = 0; n < 1 << D; n++) sum += fluid_moments_at(&view, child_of(&own, n));
    } else {
        FOR_CHILDREN(own, n) sum += fluid_moments_at(&view, child_of(&own, n));
    }
    samples[get_global_id(0)] = sum / popcount(own.children);
}

kernel void restrict_plane(VIEW_PARAMETERS, global const real *restrict plane, SAMPLE_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const SampledCell own = cells[get_global_id(0)];
    real sum = 0;
    FOR_CHILDREN(own, n) sum += plane[index_of(GRID, child_of(&own, n))];
    samples[get_global_id(0)] = sum / popcount(own.children);
}
