// A cylinder about the z axis, with flat ends.

#include "photon/arithmetic.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/ray.cl"
#include "photon/vector.cl"

INLINE float3 across_axis(const float3 v) { return (float3)(v.xy, 0); }

INLINE float3 cylinder_crossings(const Geometry *g, const Primitive *primitive, const float3 origin,
                                 const float3 direction, const float reach) {
    const float2 side = round_span(primitive->high.x, across_axis(origin), across_axis(direction));
    const float2 ends =
        ((float2)(primitive->low.z, primitive->high.z) - origin.z) * inverse_of(direction).z;
    return crossings_of(
        (float2)(fmax(side.x, fmin(ends.x, ends.y)), fmin(side.y, fmax(ends.x, ends.y))));
}

INLINE Proximity cylinder_proximity(const Geometry *g, const Primitive *primitive,
                                    const float3 point, const float3 errors) {
    return outer_of(round_proximity(primitive->high.x, 0, across_axis(point), errors),
                    slab_proximity(primitive, 2, point, errors));
}

INLINE float cylinder_safety(const Geometry *g, const Primitive *primitive, const float3 start,
                             const float3 end) {
    const float radius = primitive->high.x, past_ends = beyond_box(primitive, start, end).z;
    const float side = round_safety(radius, across_axis(start), across_axis(end));
    if (fma_dot(across_axis(start), across_axis(start)) >= radius * radius)
        return fmax(side, past_ends);
    return within_box(primitive, start).z > 0 ? fmin(side, within_box(primitive, end).z)
                                              : past_ends;
}
