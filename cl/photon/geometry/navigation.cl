// Follows a ray from within a volume that a few exact primitives bound. It can meet only those, and
// the tree of volumes tells what lies beyond. That is much faster than a trace through the scene
// and a probe, which remain for the rays that come near an edge or end near a face.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   FEW_INSTANCES: whether there are only a few exact shapes
//   NAVIGATION_LOOP: whether steps are first tried in navigation_loop.cl
//   DISTANT: whether any primitive is tiny beside the scene
//   DISTANT_RADII: from this many of its radii away, a shape is not resolved
//   LABELS: whether any primitive is a label grid
//   LABELS_KIND: the kind of that primitive

#include "photon/geometry/bvh.cl"
#include "photon/geometry/clearance.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/labels.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/safety.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// A stack of more flush faces is left to the probe.
#define MAX_FLUSH_FACES 4
// Faces count as flush from this cosine on.
#define FLUSH 0.9999f
// Stands for several instances.
#define CROWDED (-2)

INLINE bool is_label_grid(const Geometry *g, const int instance) {
    return LABELS && g->primitives[instance].kind == LABELS_KIND;
}

INLINE Hit nearest_bound(const Geometry *g, const Volume *own, const float3 origin,
                         const float3 direction, const float reach) {
    Hit hit = no_hit(reach);
#pragma unroll 1
    for (uint n = 0; n < own->bounds; n++) {
        const int instance = g->lists[own->first_bound + n];
        intersect_exact(g, instance, origin, direction, reach, false, false, &hit);
        if (DISTANT && hit.distance > DISTANT_RADII / 2 * g->primitives[instance].radius)
            note_distant(g, instance, origin, direction, &hit);
    }
    return hit;
}

// Like `face_of`, for a face that is smooth all around the hit. Returns false if it is not. The
// normal where the ray stops short of a curved face follows from the curvature.
INLINE bool smooth_face(const Geometry *g, const float3 origin, const float3 direction,
                        const Hit *hit, Face *face) {
    const Instance s = g->instances[hit->instance];
    const Primitive primitive = g->primitives[hit->instance];
    const Sides sides = g->sides[s.first_side];
    const float3 reached = along(origin, hit->distance, direction);
    const Proximity at =
        proximity_in(g, &s, &primitive, point_in_body(&s, reached), errors_in(&s, fabs(reached)));
    const float cosine = fma_dot(at.normal, direction), facing = cosine < 0 ? 1 : -1;
    const float height = facing * at.distance, offset = fmax(OFFSET * at.error, sides.contact);
    const float shortfall = (offset - height) * FAST_INVERSE(fabs(cosine));
    const float back = at.bending.x > 0 ? shortfall : 0;
    const float3 turn = out_of_body(&s, at.bending.xxy * into_body(&s, direction));
    const float3 normal = facing * unit(along(at.normal, -back, turn));
    const float3 stop = along(reached, -back, direction);
    *face = (Face){.before = cosine < 0 ? sides.outside : sides.inside,
                   .beyond = cosine < 0 ? sides.inside : sides.outside,
                   .surface = sides.surface,
                   .solid = s.solid,
                   .triangle = NONE,
                   .point = along(stop, at.bending.x > 0 ? -offset : -height, normal),
                   .normal = normal,
                   .shading = normal,
                   .distance = hit->distance - back,
                   .error = at.error,
                   .near = offset,
                   .far = offset,
                   .room = at.room};
    // A ray that leaves a round shape surely meets its face. The skew rays of a fibre graze that so
    // often that a whole batch would wait for their traces.
    const bool is_sure = fabs(cosine) > GRAZING | NAVIGATION_LOOP & cosine > 0 & at.bending.x > 0;
    // Within that shortfall the face's curvature changes the height by a quarter of an error bound.
    return !sides.formula & is_sure & at.room > 4 * offset &
           shortfall * shortfall < 8 * at.room * at.error & back < hit->distance / 2;
}

// The bound of `beyond` that is within `slack` of a point, or NONE. It is CROWDED if there are
// several, or if one bounds `before`. Both lists end with a bound that is left out, and `crossed`
// swaps places with that. A grid may fill the space beside a face without having a face there.
INLINE int bound_near(const Geometry *g, const uint2 before, const uint2 beyond, const int crossed,
                      const float3 point, const float slack) {
    int found = NONE;
#pragma unroll 1
    for (uint n = 0; n < before.y + beyond.y; n++) {
        const bool is_before = n < before.y;
        const uint2 list = is_before ? before : beyond;
        int other = g->lists[list.x + (is_before ? n : n - before.y)];
        if (other == crossed) other = g->lists[list.x + list.y];
        const bool is_grid = crossed != NONE && is_label_grid(g, other);
        if (is_grid || !is_clear_point(g, other, point, slack))
            found = is_before || is_grid || found != NONE ? CROWDED : other;
    }
    return found;
}

// A grid's surface lies between its labelled voxels and the rest.
INLINE void cross_labels(const Geometry *g, const int instance, const bool leaves_label,
                         Face *face) {
    const Instance s = g->instances[instance];
    const Primitive primitive = g->primitives[instance];
    global const Sides *sides = g->sides + s.first_side;
    const float3 far = point_in_body(&s, along(face->point, -face->far, face->normal));
    const int label = label_at(g, &primitive, floor(far));
    face->before = sides->outside;
    face->beyond = label ? place_of_label(g, sides->inside.volume, label) : sides->outside;
    if (label && leaves_label) face->surface = NONE;
}

// Makes one boundary of a face and of another right behind it, as `merge_faces` would. Returns
// false unless they are flush.
INLINE bool join_face(const Geometry *g, const int instance, Face *face) {
    const Sides sides = g->sides[g->instances[instance].first_side];
    const Proximity other = proximity_to(g, instance, face->point, fabs(face->point), INFINITY);
    const float cosine = fma_dot(other.normal, face->normal), gap = fabs(other.distance);
    const bool enters = cosine > 0;
    const float offset = fmax(fma(OFFSET, other.error, gap), sides.contact);
    face->near = fmax(face->near, offset);
    face->far = fmax(face->far, offset);
    if (sides.formula || !(fabs(cosine) > FLUSH && gap < fmax(other.error, face->error)) ||
        !(fmin(face->room, other.room) > 4 * face->far) ||
        (enters ? sides.outside : sides.inside).volume != face->beyond.volume)
        return false;
    face->beyond = enters ? sides.inside : sides.outside;
    if (sides.surface != NONE && (enters || face->surface == NONE)) {
        face->surface = sides.surface;
        face->solid = g->instances[instance].solid;
    }
    return true;
}

// Returns false if the ray needs a trace through the scene. Otherwise `meets` tells whether it
// meets a face within `reach`. With `check_end` a new ray can start from the end of one that does
// not.
INLINE bool navigate(const Geometry *g, const int volume, const float3 origin,
                     const float3 direction, const float reach, const bool check_end, bool *meets,
                     Face *face) {
    const Volume own = g->volumes[volume];
    if (!FEW_INSTANCES && own.has_more_bounds) return false;
    Hit hit = nearest_bound(g, &own, origin, direction, reach);
    int crossed = hit.instance, left = own.host;
    *meets = crossed != NONE;
    // Any bound will do for a ray that meets none. Branches would cost more.
    hit.instance = max(crossed, 0);
    const bool is_smooth = smooth_face(g, origin, direction, &hit, face);
    const bool is_grid = *meets && is_label_grid(g, crossed);
    if (is_grid && is_smooth) cross_labels(g, crossed, is_label(g, volume), face);
    if (own.has_more_bounds | fmin(hit.horizon, hit.seam) < hit.distance |
        *meets & !(is_smooth & face->before.volume == own.host))
        return false;
    if (!*meets && !(check_end && reach < INFINITY)) return true;

    int entered = *meets && !is_grid ? face->beyond.volume : left;
    const float3 point = *meets ? face->point : along(origin, reach, direction);
    const float around = *meets ? fma(2.0f, face->far, fabs(hit.distance - face->distance)) : 0;
    const float slack = fma(4 * ROUNDING, hit.distance, around);
    uint2 before = (uint2)(own.first_bound, own.bounds - *meets);
#pragma unroll 1
    for (int n = 0; n < MAX_FLUSH_FACES; n++) {
        const Volume next = g->volumes[entered];
        const uint2 beyond = (uint2)(next.first_bound, entered == left ? 0 : next.bounds - 1);
        if (next.has_more_bounds) return false;
        crossed = bound_near(g, before, beyond, crossed, point, slack);
        if (crossed == NONE) return true;
        if (crossed == CROWDED || !join_face(g, crossed, face)) return false;
        before.y = 0;
        left = entered;
        entered = face->beyond.volume;
    }
    return false;
}
