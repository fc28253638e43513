// A sphere about the origin.

#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/vector.cl"

INLINE float3 sphere_crossings(const Geometry *g, const Primitive *primitive, const float3 origin,
                               const float3 direction, const float reach) {
    return crossings_of(round_span(primitive->high.x, origin, direction));
}

INLINE Proximity sphere_proximity(const Geometry *g, const Primitive *primitive, const float3 point,
                                  const float3 errors) {
    return round_proximity(primitive->high.x, 1, point, errors);
}

INLINE float sphere_safety(const Geometry *g, const Primitive *primitive, const float3 start,
                           const float3 end) {
    return round_safety(primitive->high.x, start, end);
}
