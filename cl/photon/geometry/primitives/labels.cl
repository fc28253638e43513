// A grid of labelled voxels, whose faces lie wherever the label changes. A cell is the unit, and a
// layer of the label 0 surrounds the grid.
//
// A cell's low byte is its label. Its high byte is 127 more than its radius: all cells within that
// Chebyshev distance have the same label, so a ray crosses them in one stride. If the radius is 0,
// the byte has a bit for each neighbour across a face that has the same label. That bit is
// 3 + x + 2 y + 3 z for the neighbour's offset.

#include "photon/arithmetic.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/ray.cl"
#include "photon/vector.cl"

// Adding this rounds to a whole number, faster than `rint` does, and leaves it in the low bits.
#define ROUNDER 0x1.8p23f

INLINE bool is_on_grid(const Primitive *primitive, const float3 cell) {
    return least(cell) >= 0 & greatest(cell - primitive->high.xyz) < 0;
}

INLINE uint word_at(const Geometry *g, const uint first_cell, const uint3 size, const uint3 at) {
    return g->cells[first_cell + (at.z * size.y + at.y) * size.x + at.x];
}

INLINE uint cell_at(const Geometry *g, const Primitive *primitive, const float3 cell) {
    return word_at(g, primitive->data, cell_indices(primitive->high.xyz), cell_indices(fabs(cell)));
}

INLINE int label_of(const uint word) { return word & 255; }

INLINE int radius_in(const uint word) { return max((int)(word >> 8) - 127, 0); }

// Whether a cell whose radius is 0 has the label of the one at this offset along one axis.
INLINE bool is_alike(const uint word, const float3 offset) {
    const float bit = fma(offset.z, 3.0f, fma(offset.y, 2.0f, offset.x + (ROUNDER + 11)));
    return word >> (as_uint(bit) & 31) & 1;
}

INLINE int label_at(const Geometry *g, const Primitive *primitive, const float3 cell) {
    return is_on_grid(primitive, cell) ? label_of(cell_at(g, primitive, cell)) : 0;
}

// The traversal is that of Amanatides and Woo, Eurographics 1987, in strides.
INLINE float3 labels_crossings(const Geometry *g, const Primitive *primitive, const float3 origin,
                               const float3 direction, const float reach) {
    const float3 inverse = inverse_of(direction), signs = copysign((float3)1, inverse);
    const float2 span = box_span((float3)0, primitive->high.xyz, origin, inverse);
    if (!(span.x < span.y && span.y > 0 && span.x < reach)) return NO_CROSSINGS;
    float distance = fmax(span.x, 0.0f);
    float3 cell =
        clamp(floor(along(origin, distance, direction)), (float3)0, primitive->high.xyz - 1);
    uint word = cell_at(g, primitive, cell);
    for (const int label = label_of(word);;) {
        const float3 last = along(cell, radius_in(word), signs);
        const float3 exits = (last + fmax(signs, 0.0f) - origin) * inverse;
        // A ray that runs along a face may seem to have left its cell before it came there.
        distance = fmax(least(exits), distance);
        if (!(distance < reach)) return NO_CROSSINGS;
        const float3 reached = floor(along(origin, distance, direction));
        cell =
            exits <= distance ? last + signs : clamp(reached, fmin(cell, last), fmax(cell, last));
        if (!is_on_grid(primitive, cell)) return NO_CROSSINGS;
        word = cell_at(g, primitive, cell);
        if (label_of(word) != label)
            return (float3)(distance > 0 ? distance : INFINITY, INFINITY, 0);
    }
}

// Only the seven cells around the nearest corner can be near, and mostly the nearest of them has
// another label.
INLINE Proximity labels_proximity(const Geometry *g, const Primitive *primitive, const float3 point,
                                  const float3 errors) {
    const float3 cell = floor(point), offsets = point - rint(point);
    Proximity face = {(float3)(1, 0, 0), INFINITY, errors.x, 0};
    if (!is_on_grid(primitive, cell)) return face;
    const uint word = cell_at(g, primitive, cell);
    face.region = label_of(word);
    if (radius_in(word)) return face;
    const float3 toward = offsets < 0 ? (float3)1 : (float3)-1;
    const float3 ratios = fabs(offsets) * inverse_of(errors);
    float3 normal = axis_of(ratios, least(ratios));
    if (is_alike(word, normal * toward)) {
        float nearest = INFINITY;
        for (int n = 1; n < 8; n++) {
            const float3 moved = convert_float3((int3)(n, n >> 1, n >> 2) & 1);
            const float3 own = moved > 0 ? ratios : (float3)-1;
            if (greatest(own) < nearest &&
                label_at(g, primitive, fma(moved, toward, cell)) != face.region) {
                nearest = greatest(own);
                normal = axis_of(own, nearest);
            }
        }
        if (nearest == INFINITY) return face;
    } else {
        face.room = least(fma(normal, (float3)0.5f, fabs(offsets)));
    }
    return (Proximity){normal, fma_dot(normal, offsets), fma_dot(normal, errors), face.region,
                       face.room};
}

INLINE float labels_safety(const Geometry *g, const Primitive *primitive, const float3 start,
                           const float3 end) {
    const uint3 at = cell_indices(start), size = cell_indices(primitive->high.xyz);
    if (at.x >= size.x | at.y >= size.y | at.z >= size.z)
        return greatest(beyond_box(primitive, start, end));
    const uint word = word_at(g, primitive->data, size, at);
    const float3 offset = end - convert_float3(at) - 0.5f;
    const float3 moved = (offset + ROUNDER) - ROUNDER;
    const bool is_inner = word >= 0x8000;
    const float within = is_inner ? (word >> 8) - 126.5f - greatest(fabs(offset))
                                  : 0.5f - greatest(fabs(offset - moved));
    const bool is_next = fabs(moved.x) + fabs(moved.y) + fabs(moved.z) <= 1;
    return is_inner | is_next & is_alike(word, moved) ? within : 0;
}
