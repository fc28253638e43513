// Follows a photon through the labelled voxels that it is in, one stride at a time. A stride ends
// where the flight does, or just past a cube of cells that are known to have the photon's label.
//
// Expects:
//   LARGE_GRID: whether the label grids take much of the cache

#include "photon/arithmetic.cl"
#include "photon/geometry/clearance.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/labels.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/vector.cl"

// A stride ends twice its margin past a face, so a grid that rounds by more is left to rays.
#define MAX_MARGIN 0.005f

// NVIDIA's compiler keeps it in registers only if it is filled field by field.
typedef struct {
    Instance frame;
    int first_volume;  // of the label 1
    uint first_cell;
    uint3 size;
    float margin;   // in cells; a stride ends no nearer than this to a face
    uint word;      // of the cell at the cube's centre; see labels.cl
    float3 offset;  // of the photon from there, in cells
} Walk;

// Finds the cube around a point. The label 0 surrounds the grid, so no stride from another label
// leaves it. Far from faces, every fourth cell along each axis serves those around it, so that the
// others need no place in the cache.
INLINE void step_to(const Geometry *g, Walk *walk, const float3 point) {
    const float3 own = point_in_body(&walk->frame, point);
    const uint3 cell = cell_indices(own);
    uint3 center = LARGE_GRID ? min(cell & ~3u | 2, walk->size - 1) : cell;
    uint word = word_at(g, walk->first_cell, walk->size, center);
    if (LARGE_GRID && radius_in(word) < 5)
        word = word_at(g, walk->first_cell, walk->size, center = cell);
    walk->word = word;
    walk->offset = own - convert_float3(center) - 0.5f;
}

// It starts at the label 0 unless the point `is_within` a labelled voxel of this grid.
INLINE void start_walk(const Geometry *g, const int instance, const float3 point,
                       const bool is_within, Walk *walk) {
    const Primitive primitive = g->primitives[instance];
    walk->frame = g->instances[instance];
    walk->first_volume = g->sides[walk->frame.first_side].inside.volume;
    walk->first_cell = primitive.data;
    walk->size = cell_indices(primitive.high.xyz);
    const float3 errors = errors_in(&walk->frame, fabs(primitive.center.xyz) + primitive.radius);
    walk->margin = kept(END_CLEARANCE * greatest(errors));
    walk->word = 0;
    walk->offset = 0;
    if (is_within && walk->margin < MAX_MARGIN &&
        is_on_grid(&primitive, point_in_body(&walk->frame, point)))
        step_to(g, walk, point);
}

INLINE float longest_stride(const Walk *walk, const float3 direction) {
    const float3 way = into_body(&walk->frame, direction);
    const float3 inverse = (float3)(FAST_INVERSE(way.x), FAST_INVERSE(way.y), FAST_INVERSE(way.z));
    const float half_side = radius_in(walk->word) + kept(fma(2.0f, walk->margin, 0.5f));
    // An axis along which the photon does not move gives infinity or NaN, and `least` ignores both.
    // Only the positive product is rounded, so nothing overflows to minus infinity.
    return least(fma(-walk->offset, inverse, half_side * fabs(inverse)));
}

// Whether the last stride has ended clear of all faces.
INLINE bool is_clear_stride(const Walk *walk) {
    return radius_in(walk->word) > 0 | greatest(fabs(walk->offset)) < 0.5f - walk->margin;
}
