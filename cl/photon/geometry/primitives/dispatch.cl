// Calls the exact primitive of an instance, and converts between its frame and the scene's. The
// host lists the primitives that the scene uses, and appends their files before this one.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   EXACT_KINDS: applies a macro to the name and the kind of each exact primitive
//   EXACT, ONE_KIND: whether there is any, and whether there is only one
//   MESHES: whether any primitive is a mesh
//   LISTED: whether some of many parts are tested in turn
//   SEAMS: whether rounding may leave a crack between parts that touch

#include "photon/arithmetic.cl"
#include "photon/geometry/clearance.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

INLINE bool is_mesh(const Geometry *g, const int instance) {
    return !EXACT || (MESHES && g->primitives[instance].kind == MESH_KIND);
}

// Bounds the rounding of a point's coordinates in an instance's frame, given the magnitude of those
// that it was computed from.
INLINE float3 errors_in(const Instance *s, const float3 magnitude) {
    const float3 sum = magnitude + fabs(position_of(s));
    const Instance magnitudes = {{fabs(s->axes[0]), fabs(s->axes[1]), fabs(s->axes[2])}};
    return ROUNDING * (into_body(&magnitudes, sum) + s->transform_extent);
}

// The share of a face's error bound that remains if its coordinates have a smaller magnitude.
INLINE float error_share(const Geometry *g, const int instance, const float3 normal,
                         const float3 smaller, const float3 magnitude) {
    const Instance s = g->instances[instance];
    const float3 weights = fabs(into_body(&s, normal));
    return fma_dot(weights, errors_in(&s, smaller)) *
           FAST_INVERSE(fma_dot(weights, errors_in(&s, magnitude)));
}

// A proximity in an instance's own frame, taken to the scene's frame and to metres.
INLINE Proximity proximity_in(const Geometry *g, const Instance *s, const Primitive *primitive,
                              const float3 own, const float3 errors) {
    Proximity face = {0};
#define PROXIMITY(name, tag) \
    if (ONE_KIND || primitive->kind == tag) face = name##_proximity(g, primitive, own, errors);
    EXACT_KINDS(PROXIMITY)
    const float3 gradient = out_of_body(s, face.normal);
    const float metres = FAST_RSQRT(fma_dot(gradient, gradient));
    return (Proximity){gradient * metres,
                       face.distance * metres,
                       face.error * metres,
                       face.region,
                       fma(-16.0f, greatest(errors), face.room) * primitive->low.w,
                       face.bending * metres};
}

// The proximity of a point of the scene. No face is looked for if the point is more than `slack`
// outside the primitive's box.
INLINE Proximity proximity_to(const Geometry *g, const int instance, const float3 point,
                              const float3 magnitude, const float slack) {
    const Instance s = g->instances[instance];
    const Primitive primitive = g->primitives[instance];
    const float3 own = point_in_body(&s, point), errors = errors_in(&s, magnitude);
    const float3 within = along(within_box(&primitive, own), 4 * OFFSET, errors);
    if (least(within) * primitive.low.w < -slack)
        return (Proximity){(float3)(1, 0, 0), INFINITY, .room = INFINITY};
    return proximity_in(g, &s, &primitive, own, errors);
}

// See `NAME_safety` in primitive.cl. This one is in metres.
INLINE float safety_from(const Geometry *g, const Instance *s, const Primitive *primitive,
                         const float3 start, const float3 end) {
    const float3 from = point_in_body(s, start), to = point_in_body(s, end);
    float safety = 0;
#define SAFETY(name, tag) \
    if (ONE_KIND || primitive->kind == tag) safety = name##_safety(g, primitive, from, to);
    EXACT_KINDS(SAFETY)
    return safety * primitive->low.w;
}

// The distance at which a ray runs along a face, midway through the primitive's box or to `reach`,
// or infinity.
INLINE float exact_seam_at(const Geometry *g, const Instance *s, const Primitive *primitive,
                           const float3 origin, const float3 direction, const float reach) {
    const float3 from = point_in_body(s, origin), way = into_body(s, direction);
    const float3 errors = errors_in(s, fabs(primitive->center.xyz) + primitive->radius);
    const float2 span =
        box_span(primitive->low.xyz - errors, primitive->high.xyz + errors, from, inverse_of(way));
    const float first = fmax(span.x, 0.0f), last = fmin(span.y, reach), middle = (first + last) / 2;
    if (!(first < last)) return INFINITY;
    const float3 point = along(origin, middle, direction);
    if (LISTED && safety_from(g, s, primitive, point, point) > primitive->high.w) return INFINITY;
    const Proximity face =
        proximity_in(g, s, primitive, along(from, middle, way), errors_in(s, fabs(point)));
    const bool is_near = fabs(face.distance) < ALONG_FACE * face.error;
    return is_near && fabs(fma_dot(face.normal, direction)) < GRAZING ? middle : INFINITY;
}

// Returns the instance's crossings. They are hits unless it `is_operand` of a boolean, which may
// hide them.
INLINE float3 intersect_exact(const Geometry *g, const int instance, const float3 origin,
                              const float3 direction, const float reach, const bool check_end,
                              const bool is_operand, Hit *hit) {
    float3 found = NO_CROSSINGS;
    if (!EXACT) return found;
    const Instance s = g->instances[instance];
    const Primitive primitive = g->primitives[instance];
    const float3 from = point_in_body(&s, origin), way = into_body(&s, direction);
#define CROSSINGS(name, tag)               \
    if (ONE_KIND || primitive.kind == tag) \
        found = name##_crossings(g, &primitive, from, way, is_operand ? INFINITY : hit->limit);
    EXACT_KINDS(CROSSINGS)
    const bool is_hit = !is_operand && found.x < reach;
    if (SEAMS && !is_hit && primitive.center.w > 0)
        hit->seam = fmin(hit->seam, exact_seam_at(g, &s, &primitive, origin, direction, reach));
    if (is_hit) {
        note_exact_hit(hit, found.xy, instance);
    } else if (check_end && hit->instance == NONE && reach < INFINITY) {
        const float3 end = along(origin, reach, direction);
        const Proximity face = proximity_to(g, instance, end, fmax(fabs(origin), fabs(end)), 0);
        hit->ends_near_face |= fabs(face.distance) < END_CLEARANCE * face.error;
    }
    return found;
}
