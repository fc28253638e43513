// A ring torus about the z axis. Its box gives its two radii.
//
// The quartic of a ray loses too many digits in single precision. The squared distance from the
// torus's middle circle keeps them, and along a ray it is convex, then concave, and then convex again.
// In each of those pieces, Newton's method finds a root from either end without passing it.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance

#include "photon/arithmetic.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/vector.cl"

// Each step halves the distance at least, even to a double root.
#define MAX_NEWTON_STEPS 48

// The offset of a point from the middle circle.
INLINE float3 from_middle_circle(const Primitive *primitive, const float3 point) {
    const float radius = sqrt(fma(point.x, point.x, point.y * point.y));
    const float2 outward = radius > 0 ? point.xy / radius : (float2)(1, 0);
    return (float3)((radius - (primitive->high.x - primitive->high.z)) * outward, point.z);
}

// The squared length of that offset less the squared minor radius, and its slope along a ray.
INLINE float2 torus_excess(const Primitive *primitive, const float3 origin, const float3 direction,
                           const float distance) {
    const float3 offset = from_middle_circle(primitive, along(origin, distance, direction));
    return (float2)(fma(-primitive->high.z, primitive->high.z, fma_dot(offset, offset)),
                    2 * fma_dot(offset, direction));
}

// The first root on the way between two distances, or infinity. The excess times `sense` is convex
// between them, and is positive at the first.
INLINE float torus_root(const Primitive *primitive, const float3 origin, const float3 direction,
                        const float from, const float to, const float sense) {
    const float way = to > from ? 1 : -1;
    float distance = from;
#pragma unroll 1
    for (int n = 0; n < MAX_NEWTON_STEPS; n++) {
        const float2 excess = sense * torus_excess(primitive, origin, direction, distance);
        if (!(excess.x > 0)) break;
        const float step = -excess.x / excess.y;
        if (!(way * step > 0 && way * (distance + step) <= way * to)) return INFINITY;
        distance += step;
        if (fabs(step) < ROUNDING / 8 * distance) break;
    }
    return distance;
}

INLINE float3 torus_crossings(const Geometry *g, const Primitive *primitive, const float3 origin,
                              const float3 direction, const float reach) {
    const float3 corner = primitive->high.xyz + primitive->high.z / 4;
    const float2 span = box_span(-corner, corner, origin, inverse_of(direction));
    const float first = fmax(span.x, 0.0f), last = span.y;
    float3 found = NO_CROSSINGS;
    if (!(first < last && first < reach)) return found;

    // The curvature changes its sign at one distance from the axis, on both sides of the nearest point.
    const float across = fmax(dot(direction.xy, direction.xy), 1e-24f);
    const float middle = -dot(origin.xy, direction.xy) / across;
    const float2 nearest = along(origin, middle, direction).xy;
    const float square = dot(nearest, nearest), major = primitive->high.x - primitive->high.z;
    const float turning = cbrt(major * across / fma_dot(direction, direction)) * cbrt(square);
    const float half_width = sqrt(fmax(fma(turning, turning, -square), 0.0f) / across);

    float from = first;
    bool is_outside = torus_excess(primitive, origin, direction, from).x > 0;
#pragma unroll 1
    for (int piece = 0; piece < 3; piece++) {
        const float to = piece == 2 ? last : clamp(fma(2 * piece - 1.0f, half_width, middle), first, last);
        if (!(to > from)) continue;
        const bool ends_outside = torus_excess(primitive, origin, direction, to).x > 0;
        const bool is_convex = piece != 1, changes = is_outside != ends_outside;
        // Newton's method starts from an end at which the convex function is positive.
        float2 roots = INFINITY;
#pragma unroll 1
        for (int end = 0; end < 2; end++) {
            if ((end ? ends_outside : is_outside) != is_convex) continue;
            if (end && !changes && roots.x == INFINITY) continue;
            const float start = end ? to : from, stop = end ? from : to;
            const float root = torus_root(primitive, origin, direction, start, stop, is_convex ? 1 : -1);
            // The signs at the ends decide how many roots there are, so that their parity is right.
            const float sure = root < INFINITY ? root : changes ? stop : end ? roots.x : INFINITY;
            roots = end ? (float2)(roots.x, sure) : (float2)(sure, INFINITY);
        }
        found = with_crossing(with_crossing(found, fmax(roots.x, FLT_MIN)), fmax(roots.y, FLT_MIN));
        from = to;
        is_outside = ends_outside;
    }
    return found;
}

INLINE Proximity torus_proximity(const Geometry *g, const Primitive *primitive, const float3 point,
                                 const float3 errors) {
    const Proximity round =
        round_proximity(primitive->high.z, 1, from_middle_circle(primitive, point), errors);
    // Its two curvatures have no place in `bending`, so it leaves no room.
    return (Proximity){round.normal, round.distance, round.error, round.region};
}

INLINE float torus_safety(const Geometry *g, const Primitive *primitive, const float3 start,
                          const float3 end) {
    const float3 offset = from_middle_circle(primitive, (start + end) / 2), flight = end - start;
    return fabs(sqrt(fma_dot(offset, offset)) - primitive->high.z) -
           sqrt(fma_dot(flight, flight)) / 2;
}
