// What an exact primitive defines, and the pieces that several share. All is in the primitive's own
// frame, in which a direction need not have unit length. Its box is in its `Primitive` record.
//
//   float3 NAME_crossings(g, primitive, origin, direction, reach)
//     The first two distances above zero at which the ray crosses the surface, or infinity. Those
//     beyond `reach` may be left out. If that is infinite, z is the number of all crossings, which
//     only the operands of booleans must tell.
//
//   Proximity NAME_proximity(g, primitive, point, errors)
//     The face that is nearest in units of its error bound. `errors` bounds the rounding of each
//     coordinate.
//
//   float NAME_safety(g, primitive, start, end)
//     A lower bound on the distance from `end` to the surface, which is not above zero if the
//     segment from `start` may cross the surface.

#include "photon/geometry/instances.cl"
#include "photon/geometry/ray.cl"
#include "photon/vector.cl"

typedef struct {
    float3 normal;   // of unit length, and outward where there is an inside
    float distance;  // of the point along that normal, or infinity if no face is near
    float error;     // the face's error bound
    int region;      // 0 outside, and otherwise 1 or a label
    float room;      // within which that face is smooth and the only one; 0 is always allowed
    float2 bending;  // within that room: the normal's change with a step along x or y, and along z
} Proximity;

#define NO_CROSSINGS ((float3)(INFINITY, INFINITY, 0))

INLINE float component(const float3 v, const int k) { return k == 0 ? v.x : k == 1 ? v.y : v.z; }

// The crossings of a convex shape that the ray's line is inside of from `span.x` to `span.y`.
INLINE float3 crossings_of(const float2 span) {
    if (!(span.x <= span.y && span.y > 0)) return NO_CROSSINGS;
    return span.x > 0 ? (float3)(span, 2) : (float3)(span.y, INFINITY, 1);
}

INLINE float3 with_crossing(const float3 found, const float distance) {
    if (!(distance > 0)) return found;
    return (float3)(fmin(found.x, distance), fmin(found.y, fmax(found.x, distance)),
                    found.z + (distance < INFINITY));
}

INLINE float2 box_span(const float3 low, const float3 high, const float3 origin,
                       const float3 inverse) {
    const float3 a = (low - origin) * inverse, b = (high - origin) * inverse;
    return (float2)(greatest(fmin(a, b)), least(fmax(a, b)));
}

// The span of a line within a radius of zero. Starting from the closest point avoids the
// cancellation in the usual discriminant; see Haines et al., Ray Tracing Gems, chapter 7 (2019).
INLINE float2 round_span(const float radius, const float3 origin, const float3 direction) {
    const float inverse = FAST_INVERSE(fmax(fma_dot(direction, direction), 1e-24f));
    const float middle = -fma_dot(origin, direction) * inverse;
    const float3 closest = along(origin, middle, direction);
    const float room = fma(radius, radius, -fma_dot(closest, closest));
    const float half_chord = FAST_SQRT(room * inverse);
    return room >= 0 ? (float2)(middle - half_chord, middle + half_chord)
                     : (float2)(INFINITY, -INFINITY);
}

// `along_z` is 1 for a sphere, and 0 for a cylinder.
INLINE Proximity round_proximity(const float radius, const float along_z, const float3 point,
                                 const float3 errors) {
    const float length = FAST_SQRT(fma_dot(point, point)), inverse = FAST_INVERSE(length);
    const float3 normal = length > 0 ? point * inverse : (float3)(1, 0, 0);
    const Proximity face = {
        normal,          length - radius, fma_dot(fabs(normal), errors),
        length < radius, radius / 16,     (float2)(inverse, along_z > 0 ? inverse : 0)};
    return face;
}

// For the nearer of the two planes across one axis.
INLINE Proximity slab_proximity(const Primitive *primitive, const int k, const float3 point,
                                const float3 errors) {
    const float3 axis = (float3)(k == 0, k == 1, k == 2);
    const float below = component(primitive->low.xyz - point, k),
                above = component(point - primitive->high.xyz, k);
    const Proximity face = {below > above ? -axis : axis, fmax(below, above), component(errors, k),
                            below < 0 && above < 0, -fmin(below, above)};
    return face;
}

// For the intersection of two convex shapes.
INLINE Proximity outer_of(const Proximity a, const Proximity b) {
    const bool is_first = a.distance * FAST_INVERSE(a.error) > b.distance * FAST_INVERSE(b.error);
    Proximity face = is_first ? a : b;
    face.room = fmin(fmin(a.room, b.room), -(is_first ? b.distance : a.distance));
    return face;
}

// If the start is outside, the squared radius along the segment stays above the lesser of its own
// and of the end's less the segment's squared length.
INLINE float round_safety(const float radius, const float3 start, const float3 end) {
    const float square = fma_dot(start, start);
    const bool inside = square < radius * radius;
    const float bound = inside ? fma_dot(end, end) : fma(2.0f, fma_dot(start, end), -square);
    const float height = FAST_SQRT(fmax(bound, 0.0f)) - radius;
    return inside ? -height : height;
}

// For each axis, how far `end` is beyond a face of the box that `start` is beyond too.
INLINE float3 beyond_box(const Primitive *primitive, const float3 start, const float3 end) {
    const float3 low = primitive->low.xyz, high = primitive->high.xyz;
    return start < low ? low - end : start > high ? end - high : (float3)0;
}

INLINE float3 within_box(const Primitive *primitive, const float3 point) {
    return fmin(point - primitive->low.xyz, primitive->high.xyz - point);
}
