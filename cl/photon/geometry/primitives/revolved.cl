// A profile that is revolved about the z axis, such as a cone's. Each of its edges sweeps a band.
//
// Its records are two vectors each, in depth-first order of a tree. A band has the radius and the
// height of its two ends, and then its outward normal. A node has the least and the greatest of
// those below it, and then in w the number of records below it. The z of the first record's second
// vector is 1 if the profile is closed.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   BOOLEANS: whether any part is a boolean of primitives

#include "photon/arithmetic.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/ray.cl"
#include "photon/vector.cl"

// A face that is more error bounds away than this is not looked for.
#define NEAR_BANDS 1024.0f

INLINE float squared_radius(const float3 origin, const float distance, const float3 direction) {
    const float2 point = fma((float2)distance, direction.xy, origin.xy);
    return fma(point.x, point.x, point.y * point.y);
}

INLINE float nearest_to_axis(const float3 origin, const float3 direction, const float from,
                             const float to) {
    const float2 d = direction.xy;
    return clamp(-dot(origin.xy, d) / fmax(dot(d, d), 1e-24f), from, to);
}

// The distances at which the ray enters and leaves the space between a band and the axis, through
// the band. Neighbouring bands test their common ring by the same arithmetic, so no ray slips
// between them.
INLINE float2 band_crossings(const float4 band, const float2 normal, const float3 origin,
                             const float3 direction, const float2 rings) {
    const bool within_first = squared_radius(origin, rings.x, direction) < band.x * band.x,
               within_second = squared_radius(origin, rings.y, direction) < band.z * band.z;
    if (within_first && within_second) return NO_CROSSINGS.xy;
    const float from = fmin(rings.x, rings.y), to = fmax(rings.x, rings.y);
    // The two roots merge at the apex, so they are measured from the point nearest to the axis.
    const float shift = fmax(nearest_to_axis(origin, direction, from, to), 0.0f);
    const float3 start = along(origin, shift, direction);

    // On the band, normal.x times the radius is g0 + g1 t. The discriminant is factored, so that
    // it keeps its digits where the band is nearly flat.
    const float g0 = fma(normal.x, band.x, normal.y * (band.y - start.z)),
                g1 = -normal.y * direction.z;
    const float2 o = normal.x * start.xy, d = normal.x * direction.xy, mixed = g0 * d - g1 * o;
    const float a = fma(d.x, d.x, fma(d.y, d.y, -g1 * g1)),
                b = fma(o.x, d.x, fma(o.y, d.y, -g0 * g1));
    const float radius = sqrt(fma(o.x, o.x, o.y * o.y)), c = (radius - g0) * (radius + g0);
    const float moment = fma(o.x, d.y, -o.y * d.x);
    const float discriminant = fma(mixed.x, mixed.x, fma(mixed.y, mixed.y, -moment * moment));
    const float q = -b - copysign(sqrt(fmax(discriminant, 0.0f)), b);
    const float2 roots = shift + (signbit(b) ? (float2)(c / q, q / a) : (float2)(q / a, c / q));
    if (within_first == within_second) {
        const float middle = shift - b / a;
        const bool passes = a > 0 && discriminant > 0 && from < middle && middle < to;
        return passes ? clamp(roots, from, to) : NO_CROSSINGS.xy;
    }
    const bool enters = within_first == (rings.x > rings.y);
    return (float2)(fmin(fmax(enters ? roots.x : roots.y, from), to), INFINITY);
}

// Whether the ray may meet the bands below a node before `reach`.
INLINE bool meets_node(const float4 node, const float3 origin, const float3 direction,
                       const float2 rings, const float reach) {
    const float from = fmax(fmin(rings.x, rings.y), 0.0f), to = fmin(fmax(rings.x, rings.y), reach);
    if (from > to) return false;
    const float middle = nearest_to_axis(origin, direction, from, to);
    const float error = 4 * ROUNDING * (fabs(origin.x) + fabs(origin.y) + node.z);
    const float farthest =
        fmax(squared_radius(origin, from, direction), squared_radius(origin, to, direction));
    return !(sqrt(squared_radius(origin, middle, direction)) > node.z + error ||
             sqrt(farthest) < node.x - error);
}

INLINE float3 revolved_crossings(const Geometry *g, const Primitive *primitive, const float3 origin,
                                 const float3 direction, const float reach) {
    global const float4 *records = g->vectors + primitive->data;
    const float inverse = inverse_of(direction).z;
    const bool counts = BOOLEANS && reach == INFINITY;
    float3 found = NO_CROSSINGS;
#pragma unroll 1
    for (uint n = 0; n < primitive->count; n++) {
        const float4 ends = records[2 * n], more = records[2 * n + 1];
        const float2 rings = (ends.yw - origin.z) * inverse;
        if (more.w > 0) {
            if (!meets_node(ends, origin, direction, rings, counts ? reach : fmin(reach, found.y)))
                n += (uint)more.w;
        } else {
            const float2 own = band_crossings(ends, more.xy, origin, direction, rings);
            found = with_crossing(with_crossing(found, own.x), own.y);
        }
    }
    return found;
}

// The band that is nearest, by the distance over the length of `scales` times its normal, if that
// is below `limit`. The normal is in the plane of the radius and the height. A closed profile's
// inside is found by the parity of the bands farther from the axis.
INLINE Proximity nearest_band(const Geometry *g, const Primitive *primitive, const float2 point,
                              const float2 scales, float limit) {
    global const float4 *records = g->vectors + primitive->data;
    Proximity face = {(float3)(1, 0, 0), INFINITY, scales.x, 0};
#pragma unroll 1
    for (uint n = 0; n < primitive->count; n++) {
        const float4 ends = records[2 * n], more = records[2 * n + 1];
        const bool is_level = (ends.y <= point.y) != (ends.w <= point.y);
        if (more.w > 0) {
            const float2 outside = fmax(ends.xy - point, point - ends.zw);
            const bool is_near = fmax(outside.x, outside.y) < limit * fmax(scales.x, scales.y);
            if (!is_near && !(is_level && point.x <= ends.z)) n += (uint)more.w;
            continue;
        }
        const float2 tangent = (float2)(more.y, -more.x), weighted = more.xy * scales;
        const float height = dot(more.xy, point - ends.xy), error = sqrt(dot(weighted, weighted));
        face.region ^= is_level && (height < 0) == (more.x > 0);
        const float aside =
            fmax(fmax(dot(tangent, ends.xy - point), dot(tangent, point - ends.zw)), 0.0f);
        const float distance = sqrt(fma(height, height, aside * aside));
        if (distance < limit * error) {
            limit = distance / error;
            face =
                (Proximity){(float3)(more.xy, 0), copysign(distance, height), error, face.region};
        }
    }
    if (records[1].z == 0) face.region = face.distance < 0;
    return face;
}

INLINE Proximity revolved_proximity(const Geometry *g, const Primitive *primitive,
                                    const float3 point, const float3 errors) {
    const Proximity radial = round_proximity(0, 0, (float3)(point.xy, 0), errors);
    // The bands' own coordinates are rounded too, and a band may be far longer than it is high.
    const float2 sizes = (float2)(primitive->high.x, fmax(-primitive->low.z, primitive->high.z));
    const float2 scales = M_SQRT2_F * fma(sizes, ROUNDING / 2, (float2)(radial.error, errors.z));
    Proximity face =
        nearest_band(g, primitive, (float2)(radial.distance, point.z), scales, NEAR_BANDS);
    face.normal = (float3)(face.normal.x * radial.normal.xy, face.normal.y);
    if (face.distance == INFINITY) face.room = NEAR_BANDS * fmin(scales.x, scales.y);
    return face;
}

INLINE float revolved_safety(const Geometry *g, const Primitive *primitive, const float3 start,
                             const float3 end) {
    const float3 middle = (start + end) / 2, flight = end - start;
    const float2 point = (float2)(sqrt(dot(middle.xy, middle.xy)), middle.z);
    return fabs(nearest_band(g, primitive, point, (float2)1, INFINITY).distance) -
           sqrt(fma_dot(flight, flight)) / 2;
}
