// Finds the volume that holds a point, and the first face along a ray.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   PROBING: whether faces are examined by probe.cl
//   OPEN: whether any open part names the materials on its sides

#include "photon/geometry/bvh.cl"
#include "photon/geometry/clearance.cl"
#include "photon/geometry/coincident_faces.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/probe.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

#define MAX_NUDGES 64
// A point within this many error bounds of a face was meant to lie on it.
#define ON_THE_FACE 0.25f
#define MAX_HIDDEN_FACES 4096

// This direction is no axis or diagonal, so a ray along it is unlikely to run along a face.
#define PROBE_DIRECTION (float3)(0.8017837f, 0.5371941f, 0.2618693f)

// The place on the near side of the first face along a ray.
INLINE Place place_before(const Geometry *g, const float3 origin, const float3 direction,
                          const Hit *hit) {
    if (hit->instance == NONE) return place_of(g, WORLD_VOLUME);
    if (PROBING) return face_of(g, origin, direction, hit).before;
    global const Sides *sides = g->sides + side_of(g, hit);
    return hit->entering < hit->leaving ? sides->outside : sides->inside;
}

// A ray in the plane of one triangle misses that, and may meet the back of the next on their edge.
INLINE bool leaves_at_edge(const Geometry *g, const float3 origin, const float3 direction,
                           const Hit *hit) {
    if (hit->instance == NONE || hit->entering < hit->leaving) return false;
    const Instance s = g->instances[hit->instance];
    const Triangle t = g->triangles[hit->triangle];
    const float3 point = point_in_body(&s, along(origin, hit->distance, direction));
    return inside_edges(&t, point, (float3)0) < error_bound(&t, s.transform_extent);
}

// Finds the place of a point, as far as the bodies are concerned. A point that is too near a face
// is moved clear of it, and one that lies on a face goes to the side that `direction` points to.
// Returns false if no clear point was found.
INLINE bool locate(const Geometry *g, float3 *point, const float3 direction, Place *place) {
    *place = place_of(g, WORLD_VOLUME);
    bool is_open = false;
    // Open parts enclose nothing, so only a ray can tell their side.
    if (OPEN || !PROBING) {
        const Hit hit = trace(g, *point, direction, INFINITY, false);
        const Place before = place_before(g, *point, direction, &hit);
        const uint flags = hit.instance == NONE ? 0 : g->sides[side_of(g, &hit)].flags;
        is_open = g->volumes[before.volume].is_open || (flags & FILLED && flags & OPEN_PART);
        if (is_open || !PROBING) *place = before;
        if (!PROBING) return true;
    }
    for (int n = 0; n < MAX_NUDGES; n++) {
        const Probe probe = {*point, *point, direction, 0, *point, NONE, NONE, !is_open};
        const Findings found = examine(g, &probe);
        if (found.far_error == 0) {
            *place = with_label(g, &found.voxels[1], place_beyond(g, &found, *place));
            return true;
        }
        // In a gap that is too narrow the point would go to and fro, so the steps grow.
        const bool is_on_face = fabs(found.far_height) < ON_THE_FACE * found.far_error || n > 8;
        const float side = is_on_face ? fma_dot(found.far_normal, direction) : found.far_height;
        const float height = (side < 0 ? -OFFSET : OFFSET) * found.far_error * (1 + n / 4);
        *point = along(*point, height - found.far_height, found.far_normal);
    }
    return false;
}

// The first face along a ray, for uses in which a rare mistake at an edge does no harm.
INLINE bool first_face(const Geometry *g, float3 origin, const float3 direction, const float reach,
                       Face *face) {
    const Place unknown = {NONE, NONE};
    float flown = 0;
    for (int n = 0, failures = 0; n < MAX_HIDDEN_FACES; n++) {
        const Hit hit = trace(g, origin, direction, reach - flown, false);
        if (hit.instance == NONE) return false;
        *face = face_of(g, origin, direction, &hit);
        face->distance = flown + hit.distance;
        if (!PROBING || face->is_certain) return true;
        if (probe_face(g, origin, hit.instance, unknown, face)) {
            if (!face->is_hidden) return true;
            flown = face->distance;
            origin = leave_face(face, -1);
        } else if (g->sides[side_of(g, &hit)].flags & HIDES_FACES && ++failures < 8) {
            const float shift = ROUNDING * g->extent * (1 << failures);
            origin = along(origin, shift, perpendicular_to(direction, GOLDEN_ANGLE * failures));
        } else {
            return true;
        }
    }
    return false;
}
