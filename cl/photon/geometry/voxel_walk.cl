// Follows a photon through the labelled voxels that it is in, one stride at a time. A stride ends
// where the flight does, or just past the cube of cells that are known to have the photon's label.

#include "photon/geometry/clearance.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/labels.cl"
#include "photon/vector.cl"

typedef struct {
    float3 offset;  // from its centre, in cells
    uint word;      // see labels.cl
} PointInCell;

typedef struct {
    int instance;
    Instance frame;
    uint first_cell;
    uint2 size;    // along x and y
    float margin;  // in cells; a stride ends no nearer than this to a face
    PointInCell at;
} Walk;

// The label 0 surrounds the grid, so no stride from another label leaves it.
INLINE PointInCell point_in_cell(const Geometry *g, const Walk *walk, const float3 point) {
    const float3 own = point_in_body(&walk->frame, point);
    const uint3 at = cell_indices(own);
    const uint index = walk->first_cell + (at.z * walk->size.y + at.y) * walk->size.x + at.x;
    return (PointInCell){own - convert_float3(at) - 0.5f, g->cells[index]};
}

INLINE int label_of(const PointInCell *at) { return at->word & 255; }

// It starts at the label 0 unless the point `is_within` a labelled voxel of this grid.
INLINE Walk start_walk(const Geometry *g, const int instance, const float3 point, const bool is_within) {
    const Instance s = g->instances[instance];
    const Primitive primitive = g->primitives[instance];
    const float3 errors = errors_in(&s, fabs(primitive.center.xyz) + primitive.radius);
    Walk walk = {instance, s, primitive.data, cell_indices(primitive.high.xyz).xy,
                 kept(END_CLEARANCE * greatest(errors))};
    if (is_within && is_on_grid(&primitive, point_in_body(&s, point)))
        walk.at = point_in_cell(g, &walk, point);
    return walk;
}

// Half the side of the cube that has one label, in cells.
INLINE float half_side(const Walk *walk) { return radius_in(walk->at.word) + 0.5f; }

INLINE float longest_stride(const Walk *walk, const float3 direction) {
    const float3 way = into_body(&walk->frame, direction);
    const float3 ahead = copysign((float3)fma(2.0f, walk->margin, half_side(walk)), way) - walk->at.offset;
    return fmin(fmin(ahead.x * FAST_INVERSE(way.x), ahead.y * FAST_INVERSE(way.y)),
                ahead.z * FAST_INVERSE(way.z));
}

// Whether a stride that ends at this point is clear of all faces there. It must also leave its cube
// through one side only, or it could slip between two voxels that share an edge.
INLINE bool is_clear_stride(const Walk *walk, const PointInCell *end) {
    const float3 offset = fabs(end->offset);
    const float second = fmax(fmin(offset.x, offset.y), fmin(fmax(offset.x, offset.y), offset.z));
    return radius_in(end->word) > 0 |
           greatest(offset) < 0.5f - walk->margin & second < fma(-3.0f, walk->margin, 0.5f);
}

// The place of a label that is not 0.
INLINE Place place_of_label(const Geometry *g, const Walk *walk, const int label) {
    global const Sides *sides = g->sides + g->instances[walk->instance].first_side;
    return place_of(g, sides->inside.volume + label - 1);
}
