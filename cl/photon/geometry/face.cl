// Turns a hit into a face: the volumes on its two sides, its surface, its normal, and the points
// from which a ray may leave it.
//
// Expects:
//   PROBING: whether faces are examined by probe.cl
//   EXACT: whether any primitive is exact
//   MESHES: whether any primitive is a mesh
//   SMOOTH: whether any mesh has smooth normals

#include "photon/geometry/clearance.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/inset.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/primitives/triangle.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

typedef struct {
    Place before;  // as the parts name it, and so never a label or the domain
    Place beyond;
    int layer;  // the volume of a THIN_LAYER between those two, or else WORLD_VOLUME
    int surface;
    int solid, triangle;  // as the public API numbers them
    float3 point;
    float3 inward;    // moves a new ray away from the edges
    float3 normal;    // toward the ray
    float3 shading;   // the normal that the optics see
    float distance;   // along the ray
    float error;      // its error bound
    float near, far;  // the offsets of a new ray on either side
    float room;       // within which an exact primitive has no other face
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
    face->near = OFFSET * face->error;

    const float back = fmin(OFFSET * face->error * FAST_INVERSE(fabs(cosine)), hit->distance / 2);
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
    const bool front = !EXACT || (MESHES && hit->triangle != NONE)
                           ? triangle_face(g, origin, direction, hit, &face)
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

// The origin of a ray that leaves a face. `side` is 1 on the side that the ray came from, -1 on the
// far side, and 0 on the face itself.
INLINE float3 leave_face(const Face *face, const float side) {
    const float3 point = side == 0 ? face->point : face->point + face->inward;
    return along(point, side * (side > 0 ? face->near : face->far), face->normal);
}
