// Turns a hit into a face: the volumes on its two sides, its surface, its normal, and the points
// from which a ray may leave it.
//
// Expects:
//   PROBING: whether faces are examined by probe.cl
//   EXACT: whether any primitive is exact
//   SMOOTH: whether any mesh has smooth normals
//   LABELS: whether any primitive is a label grid
//   OPEN: whether any open part names the materials on its sides

#include "photon/geometry/clearance.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/inset.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/primitives/triangle.cl"
#include "photon/geometry/probe.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// Each probe is half as long again as the last, so this many pass any stack of touching faces.
#define MAX_PROBES 16

typedef struct {
    Place before;  // as the parts name it, and so never a label or the domain
    Place beyond;
    int surface;
    int solid, triangle;  // as the public API numbers them
    float3 point;
    float3 inward;   // moves a new ray away from the edges
    float3 normal;   // toward the ray
    float3 shading;  // the normal that the optics see
    float distance;  // along the ray
    float error;     // its error bound
    float near, far;  // the offsets of a new ray on either side
    bool is_certain;  // whether all of this holds without a probe
    bool is_hidden;   // whether it belongs to a primitive only, and to no part
} Face;

INLINE uint side_of(const Geometry *g, const Hit *hit) {
    const uint first = g->instances[hit->instance].first_side;
    return EXACT && hit->triangle == NONE ? first : first + g->triangle_info[hit->triangle].part;
}

// The next two functions set the face's point, normal, distance and error bound, and return
// whether the ray hit its front.
INLINE bool triangle_face(const Geometry *g, const float3 origin, const float3 direction,
                          const Hit *hit, Face *face) {
    const Instance s = g->instances[hit->instance];
    const Triangle t = g->triangles[hit->triangle];
    const TriangleInfo info = g->triangle_info[hit->triangle];
    const float3 way = into_body(&s, direction), normal = normal_of(&t);
    const float3 reached = along(point_in_body(&s, origin), hit->distance, way);
    const float3 point = along(reached, -fma_dot(normal, reached - t.a.xyz), normal);
    const bool front = fma_dot(normal, way) < 0;
    face->triangle = info.number;
    face->point = position_of(&s) + out_of_body(&s, point);
    face->inward = PROBING ? (float3)0 : out_of_body(&s, inset(&t, info.margin, point) - point);
    face->shading = face->normal = out_of_body(&s, front ? normal : -normal);
    if (SMOOTH && info.normals) {
        const float3 smooth = shading_normal(&t, g->vectors + info.normals, point);
        if ((fma_dot(smooth, way) < 0) == front)
            face->shading = out_of_body(&s, front ? smooth : -smooth);
    }
    face->error = error_bound(&t, s.transform_extent);
    face->near = OFFSET * face->error;
    face->is_certain =
        !is_ambiguous(hit) && (!PROBING || inside_edges(&t, point, (float3)0) >= info.margin);
    return front;
}

// An offset along the normal of a curved face would change a guided ray's angular momentum at every
// bounce. So the ray is stopped where it is that far from the face, and takes the normal there.
INLINE bool exact_face(const Geometry *g, const float3 origin, const float3 direction,
                       const Hit *hit, Face *face) {
    const float3 reached = along(origin, hit->distance, direction);
    const float3 magnitude = fmax(fabs(origin), fabs(reached));
    const Proximity at_hit = proximity_to(g, hit->instance, reached, magnitude, INFINITY);
    const float cosine = fma_dot(at_hit.normal, direction), facing = cosine < 0 ? 1 : -1;
    const bool is_found = fabs(at_hit.distance) < 8 * at_hit.error;
    face->normal = facing * at_hit.normal;
    face->point = is_found ? along(reached, -at_hit.distance, at_hit.normal) : reached;
    // The ray's own rounding is in that error bound, and has now been projected away.
    face->error =
        at_hit.error * error_share(g, hit->instance, at_hit.normal, fabs(face->point), magnitude);

    const float back = fmin(OFFSET * face->error / fabs(cosine), hit->distance / 2);
    const float3 stop = along(face->point, -back, direction);
    const Proximity at_stop = proximity_to(g, hit->instance, stop, fabs(stop), INFINITY);
    const float3 normal = facing * at_stop.normal;
    const float height = facing * at_stop.distance;
    if (fma_dot(normal, face->normal) > 0.99f && fma_dot(normal, direction) < 0 &&
        fabs(height) < 2 * OFFSET * at_stop.error) {
        face->normal = normal;
        face->point = along(stop, -height, normal);
        face->distance -= back;
        face->error = at_stop.error;
        face->near = clamp(height, 0.7f * OFFSET * face->error, 1.3f * OFFSET * face->error);
    } else {
        face->near = OFFSET * face->error;
    }
    face->shading = face->normal;
    return cosine < 0;
}

// The face as the primitive that was hit has it.
INLINE Face face_of(const Geometry *g, const float3 origin, const float3 direction,
                    const Hit *hit) {
    global const Sides *sides = g->sides + side_of(g, hit);
    Face face = {.surface = sides->surface,
                 .solid = g->instances[hit->instance].solid,
                 .triangle = NONE,
                 .distance = hit->distance};
    const bool front = is_mesh(g, hit->instance) ? triangle_face(g, origin, direction, hit, &face)
                                                 : exact_face(g, origin, direction, hit, &face);
    face.before = front ? sides->outside : sides->inside;
    face.beyond = front ? sides->inside : sides->outside;
    face.far = OFFSET * face.error;
    if (PROBING) {
        face.is_certain &= !(sides->flags & (TOUCHES | HIDES_FACES));
        face.near = fmax(face.near, sides->contact);
        face.far = fmax(face.far, sides->contact);
    }
    return face;
}

// Whether a voxel shows in a volume. Any body that stands in its grid replaces it.
INLINE bool shows_in(const Geometry *g, const Voxel *voxel, const Place place) {
    if (!LABELS || voxel->side == NONE) return false;
    const Place around = g->sides[voxel->side].outside;
    return place.volume == NONE || around.volume == place.volume ||
           (OPEN && around.medium == place.medium);
}

// The place at the far end of a probe that started in `host`.
INLINE Place place_beyond(const Geometry *g, const Findings *found, const Place host) {
    return found->innermost[1] != NONE   ? g->sides[found->innermost[1]].inside
           : found->outermost[0] != NONE ? g->sides[found->outermost[0]].outside
                                         : host;
}

INLINE Place with_label(const Geometry *g, const Voxel *voxel, const Place place) {
    if (!shows_in(g, voxel, place)) return place;
    return place_of(g, g->sides[voxel->side].inside.volume + voxel->label - 1);
}

// Describes all that a probe has found as one boundary.
INLINE void merge_faces(const Geometry *g, const Findings *found, const Place host, Face *face) {
    face->before = found->innermost[0] != NONE   ? g->sides[found->innermost[0]].inside
                   : found->outermost[1] != NONE ? g->sides[found->outermost[1]].outside
                                                 : host;
    const Place beyond = place_beyond(g, found, host);
    face->beyond = with_label(g, &found->voxels[1], beyond);
    face->surface = found->coated == NONE ? NONE : g->sides[found->coated].surface;
    if (found->coated != NONE) {
        face->solid = found->solid;
        face->triangle = found->triangle;
    }
    face->is_hidden = !found->crosses;
    if (!LABELS) return;

    const Voxel *voxels = found->voxels;
    const bool shows[2] = {shows_in(g, voxels, face->before), shows_in(g, voxels + 1, beyond)};
    const bool is_one_grid = voxels[0].side == voxels[1].side;
    if (shows[0] || shows[1]) face->is_hidden &= is_one_grid && voxels[0].label == voxels[1].label;
    // A grid's surface lies between its labelled voxels and the rest.
#pragma unroll
    for (int k = 0; k < 2; k++) {
        const bool yields = found->coated_rank >= (k ? USHRT_MAX : 0);
        if (!shows[k] || is_one_grid || yields || g->sides[voxels[k].side].surface == NONE)
            continue;
        face->surface = g->sides[voxels[k].side].surface;
        face->solid = voxels[k].solid;
        face->triangle = NONE;
    }
}

// Lengthens a probe across the face until both its ends are clear, and takes the face's sides from
// it. Returns false if there is no such probe, as beside an edge. The ray came from `origin`, which
// is in `host` if that is known, and hit `instance`.
INLINE bool probe_face(const Geometry *g, const float3 origin, const int instance, const Place host,
                       Face *face) {
    // A ray that started in a narrow gap or a foil has room there at the height of its origin.
    const float height = fma_dot(origin - face->point, face->normal);
    face->near = fmin(face->near, fmax(height, 1.1f * NEAR_CLEARANCE * face->error));
    for (int n = 0; n < MAX_PROBES; n++) {
        const Probe probe = {along(face->point, face->near, face->normal),
                             along(face->point, -face->far, face->normal),
                             face->normal,
                             face->near + face->far,
                             origin,
                             instance,
                             false};
        const Findings found = examine(g, &probe);
        if (found.is_blocked) return false;
        if (found.near_error == 0 && found.far_error == 0) {
            // Past the tip of a ridge, both ends may be clear on a side that the ray was never on.
            if (found.nears_hit && !found.crosses_hit) return false;
            merge_faces(g, &found, host, face);
            return true;
        }
        // Only a coarser face that coincides with this one can be left behind on the near side.
        if (found.near_error > 0) {
            if (OFFSET * found.near_error < 1.1f * face->near) return false;
            face->near = OFFSET * found.near_error;
        }
        if (found.far_error > 0) face->far = fmax(1.5f * face->far, OFFSET * found.far_error);
    }
    return false;
}

// The origin of a ray that leaves a face. `side` is 1 on the side that the ray came from, -1 on the
// far side, and 0 on the face itself.
INLINE float3 leave_face(const Face *face, const float side) {
    const float3 point = side == 0 ? face->point : face->point + face->inward;
    return along(point, side * (side > 0 ? face->near : face->far), face->normal);
}
