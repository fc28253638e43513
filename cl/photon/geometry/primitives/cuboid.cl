// A box along the axes.

#include "photon/arithmetic.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/ray.cl"
#include "photon/vector.cl"

INLINE float3 cuboid_crossings(const Geometry *g, const Primitive *primitive, const float3 origin,
                               const float3 direction, const float reach) {
    return crossings_of(
        box_span(primitive->low.xyz, primitive->high.xyz, origin, inverse_of(direction)));
}

INLINE Proximity cuboid_proximity(const Geometry *g, const Primitive *primitive, const float3 point,
                                  const float3 errors) {
    return outer_of(outer_of(slab_proximity(primitive, 0, point, errors),
                             slab_proximity(primitive, 1, point, errors)),
                    slab_proximity(primitive, 2, point, errors));
}

INLINE float cuboid_safety(const Geometry *g, const Primitive *primitive, const float3 start,
                           const float3 end) {
    return least(within_box(primitive, start)) > 0 ? least(within_box(primitive, end))
                                                   : greatest(beyond_box(primitive, start, end));
}
