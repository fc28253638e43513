// The irradiance on a body's surface. The host covers that with facets, each of which belongs to a
// cell of the result. A photon that arrives counts for the nearest facet that is parallel
// to its face, if it sees the front of that.

#include "photon/vector.cl"

// A triangle, counter-clockwise as seen by the light.
typedef struct {
    float4 corners[3];
    float4 normal;  // w holds the bits of the index of its sum
} Facet;

// The facets are listed by the boxes of a sparse grid that they touch.
typedef struct {
    float4 low;        // of that grid; w is the distance within which another body's face is flush
    float4 per_metre;  // boxes
    uint first_box, boxes;
    uint own_solids, own_volumes;  // where the list has a flag for each that is the body's
    uint is_inside;                // whether the light arrives from within the body
    uint missed;                   // the sum for light that finds no facet
    uint2 unused;
} FacetGrid;

typedef struct {
    ulong key;  // the box's three indices, in 21 bits each
    uint first, count;
} FacetBox;

// The square of the distance to the facet's plane, plus that to the edge that is most in the way.
INLINE float squared_distance_to(const Facet *facet, const float3 point) {
    float outside = 0;
    for (int k = 0; k < 3; k++) {
        const float3 corner = facet->corners[k].xyz, edge = facet->corners[(k + 1) % 3].xyz - corner;
        outside = fmax(outside, fma_dot(point - corner, unit(fma_cross(edge, facet->normal.xyz))));
    }
    const float height = fma_dot(point - facet->corners[0].xyz, facet->normal.xyz);
    return fma(height, height, outside * outside);
}

INLINE FacetBox box_around(const FacetGrid *grid, global const FacetBox *boxes, const float3 point) {
    const float3 at = (point - grid->low.xyz) * grid->per_metre.xyz;
    const FacetBox empty = {0};
    if (!all(at >= 0 && at < 0x1p21f)) return empty;
    const ulong key = (ulong)at.x << 42 | (ulong)at.y << 21 | (ulong)at.z;
    uint low = grid->first_box, high = low + grid->boxes - 1;
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (boxes[middle].key < key) low = middle + 1;
        else high = middle;
    }
    return boxes[low].key == key ? boxes[low] : empty;
}

// Finds the sum for a photon that meets a face of `solid` between two volumes, if it arrives on the
// mapped side. `normal` is toward the photon. Where faces coincide, the solid may be a neighbour.
INLINE bool arrives_on(const FacetGrid *grid, global const FacetBox *boxes, global const uint *lists,
                       global const Facet *facets, const float3 point, const float3 normal,
                       const int solid, const int2 volumes, uint *cell) {
    const int filled = grid->is_inside ? volumes.x : volumes.y;
    const bool is_own = lists[grid->own_solids + solid] ||
                        (volumes.x != volumes.y && lists[grid->own_volumes + filled]);
    const FacetBox box = box_around(grid, boxes, point);
    float nearest = is_own ? INFINITY : grid->low.w * grid->low.w;
    bool counts = is_own;
    *cell = grid->missed;
    for (uint n = box.first; n < box.first + box.count; n++) {
        const Facet facet = facets[lists[n]];
        const float cosine = fma_dot(facet.normal.xyz, normal);
        const float squared = squared_distance_to(&facet, point);
        if (fabs(cosine) < 0.9f || !(squared < nearest)) continue;
        nearest = squared;
        counts = cosine > 0;
        *cell = as_uint(facet.normal.w);
    }
    return counts;
}
