// Turns a hit into a face: the materials on its two sides, its surface and its normal.
//
// Expects:
//   SURROUNDING: the material around all bodies
//   TOUCHING: whether any parts share a face

#include "photon/geometry/bvh.cl"
#include "photon/geometry/domain.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/ray_offset.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/triangle.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The boundary between two materials that a ray has hit.
typedef struct {
    int before, beyond, surface;
    int solid, triangle;  // as the public API numbers them
    float3 normal;        // toward the ray
    int instance, slot;
    float3 point;  // in the body's frame
    float facing;  // 1 if the ray hit the triangle's front, and -1 if it hit the back
    float gap;     // the offset of a new ray from a shared face; 0 for any other face
} Face;

INLINE uint side_of(const World *w, const Hit *hit) {
    return w->geometry.instances[hit->instance].first_side + w->triangle_info[hit->triangle].part;
}

// A new photon is in the material that faces it at the first triangle ahead.
INLINE int medium_before(const World *w, const Hit *hit) {
    if (hit->triangle < 0) return SURROUNDING;
    global const Sides *sides = w->sides + side_of(w, hit);
    return hit->entering < hit->leaving ? sides->outside : sides->inside;
}

INLINE Face face_with(const World *w, const float3 origin, const float3 direction, const Hit *hit,
                      const bool front) {
    const Instance solid = w->geometry.instances[hit->instance];
    const Triangle triangle = w->geometry.triangles[hit->triangle];
    global const Sides *sides = w->sides + side_of(w, hit);
    const float facing = front ? 1 : -1;
    const Face face = {
        front ? sides->outside : sides->inside,
        front ? sides->inside : sides->outside,
        sides->surface,
        solid.solid,
        w->triangle_info[hit->triangle].number,
        facing * out_of_body(&solid, normal_of(&triangle)),
        hit->instance,
        hit->triangle,
        hit_point(&solid, &triangle, origin, direction, hit->distance),
        facing,
        0,
    };
    return face;
}

INLINE Face face_of(const World *w, const float3 origin, const float3 direction, const Hit *hit) {
    return face_with(w, origin, direction, hit, hit->entering < hit->leaving);
}

// The origin of a ray that leaves a face. `side` is 1 on the side that the ray came from, -1 on the
// far side, and 0 on the face itself.
INLINE float3 leave_face(const World *w, const Face *face, const float side) {
    const Instance solid = w->geometry.instances[face->instance];
    if (TOUCHING && face->gap > 0) {
        const float3 on_face = position_of(&solid) + out_of_body(&solid, face->point);
        return along(on_face, side * face->gap, face->normal);
    }
    const Triangle triangle = w->geometry.triangles[face->slot];
    return offset_origin(&solid, &triangle, w->triangle_info[face->slot].margin, face->point,
                         side * face->facing);
}

// Returns whether other parts coincide with the face that was hit. If so, `face` describes all of
// them as one boundary.
//
// A short probe ray along the normal finds the parts that are left and entered there, in whatever
// order rounding has put them. The photon later starts from one end of that ray.
INLINE bool find_shared(const World *w, const float3 origin, const float3 direction, const Hit *hit,
                        Face *face) {
    if (hit->triangle < 0 || w->sides[side_of(w, hit)].contact == 0) return false;
    const Instance solid = w->geometry.instances[hit->instance];
    const Triangle triangle = w->geometry.triangles[hit->triangle];
    const bool front = fma_dot(out_of_body(&solid, normal_of(&triangle)), direction) < 0;
    *face = face_with(w, origin, direction, hit, front);
    // Away from the triangle's edges, no other face of the same body can cross the probe ray.
    face->gap = w->sides[side_of(w, hit)].contact;
    face->point = inset(&triangle, w->triangle_info[hit->triangle].margin, face->point);

    Crossings found = {0};
    trace_all(&w->geometry, leave_face(w, face, 1), -face->normal, 2 * face->gap, false, &found);
    // Among the parts that are left (0) and entered (1), find the smallest, the largest, and the
    // smallest that has a surface.
    int innermost[2] = {NONE, NONE}, outermost[2] = {NONE, NONE}, coated[2] = {NONE, NONE};
    uint sides[MAX_CROSSINGS];
    float volumes[MAX_CROSSINGS];
    bool shared = false;
    for (int n = 0; n < found.count; n++) {
        const Hit crossing = {0, found.triangle[n], found.instance[n]};
        sides[n] = side_of(w, &crossing);
        shared |= sides[n] != sides[0];
        const float volume = volumes[n] = w->sides[sides[n]].volume;
        const int way = found.entering[n];
        if (w->sides[sides[n]].surface != NONE) {
            if (coated[way] == NONE || fabs(volume) < fabs(volumes[coated[way]])) coated[way] = n;
        }
        if (volume < 0) continue;
        if (innermost[way] == NONE || volume < volumes[innermost[way]]) innermost[way] = n;
        if (outermost[way] == NONE || volume > volumes[outermost[way]]) outermost[way] = n;
    }
    if (!shared) return false;

    if (innermost[0] != NONE || innermost[1] != NONE) {
        face->before = innermost[0] != NONE ? w->sides[sides[innermost[0]]].inside
                                            : w->sides[sides[outermost[1]]].outside;
        face->beyond = innermost[1] != NONE ? w->sides[sides[innermost[1]]].inside
                                            : w->sides[sides[outermost[0]]].outside;
    }
    const int met = coated[1] != NONE ? coated[1] : coated[0] != NONE ? coated[0] : 0;
    face->surface = w->sides[sides[met]].surface;
    face->solid = w->geometry.instances[found.instance[met]].solid;
    face->triangle = w->triangle_info[found.triangle[met]].number;
    return true;
}

// The first face along a ray, for uses in which a rare mistake at an edge does no harm.
INLINE bool first_face(const World *w, const float3 origin, const float3 direction,
                       const float reach, Face *face, float *distance) {
    const Hit hit = trace(&w->geometry, origin, direction, reach, false);
    *distance = hit.distance;
    if (hit.triangle < 0) return false;
    if (!(TOUCHING && find_shared(w, origin, direction, &hit, face))) {
        *face = face_of(w, origin, direction, &hit);
    }
    return true;
}

// This direction is no axis or diagonal, so a ray along it is unlikely to run along a face.
#define PROBE_DIRECTION (float3)(0.8017837f, 0.5371941f, 0.2618693f)

INLINE int medium_around(const World *w, const float3 point) {
    Face face;
    float distance;
    const bool found_face = first_face(w, point, PROBE_DIRECTION, INFINITY, &face, &distance);
    return ambient_medium(&w->domain, found_face ? face.before : SURROUNDING, point);
}
