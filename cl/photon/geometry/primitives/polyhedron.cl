// A convex polyhedron, as an intersection of half-spaces. The first vector of each record is a face's
// outward normal, with its distance from the origin in w.

#include "photon/arithmetic.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/vector.cl"

INLINE float4 plane_of(const Geometry *g, const Primitive *primitive, const uint n) {
    return g->vectors[primitive->data + 2 * n];
}

INLINE float height_over(const float4 plane, const float3 point) {
    return fma_dot(plane.xyz, point) - plane.w;
}

INLINE float3 polyhedron_crossings(const Geometry *g, const Primitive *primitive,
                                   const float3 origin, const float3 direction, const float reach) {
    float2 span = (float2)(-INFINITY, INFINITY);
#pragma unroll 1
    for (uint n = 0; n < primitive->count; n++) {
        const float4 plane = plane_of(g, primitive, n);
        const float inverse = inverse_of_component(fma_dot(plane.xyz, direction));
        const float distance = -height_over(plane, origin) * inverse;
        if (inverse < 0) span.x = fmax(span.x, distance);
        else span.y = fmin(span.y, distance);
    }
    return crossings_of(span);
}

INLINE Proximity plane_proximity(const float4 plane, const float3 point, const float3 errors) {
    const float height = height_over(plane, point);
    const Proximity face = {plane.xyz, height, fma_dot(fabs(plane.xyz), errors), height < 0,
                            INFINITY};
    return face;
}

INLINE Proximity polyhedron_proximity(const Geometry *g, const Primitive *primitive,
                                      const float3 point, const float3 errors) {
    Proximity face = plane_proximity(plane_of(g, primitive, 0), point, errors);
#pragma unroll 1
    for (uint n = 1; n < primitive->count; n++)
        face = outer_of(face, plane_proximity(plane_of(g, primitive, n), point, errors));
    return face;
}

// From outside, a segment is clear if it stays over one plane.
INLINE float polyhedron_safety(const Geometry *g, const Primitive *primitive, const float3 start,
                               const float3 end) {
    float within = INFINITY, beyond = 0;
    bool is_inside = true;
#pragma unroll 1
    for (uint n = 0; n < primitive->count; n++) {
        const float4 plane = plane_of(g, primitive, n);
        const bool is_below = height_over(plane, start) < 0;
        is_inside &= is_below;
        within = fmin(within, -height_over(plane, end));
        if (!is_below) beyond = fmax(beyond, height_over(plane, end));
    }
    return is_inside ? within : beyond;
}
