// Traces a segment through the whole scene, and decides whether the photon can fly it.
//
// Expects:
//   BULK_ABSORBED: a history bit
//   NEVER: the length from which a process never happens
//   PROBING: whether faces are examined by probe.cl
//   SEAMS: whether rounding may leave a crack between parts that touch
//   DOMAIN: whether the scene has a domain
//   BODIES: whether the scene has any body
//   TURBID: whether photons scatter many times between two faces

#include "photon/geometry/bvh.cl"
#include "photon/geometry/domain.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/volumes.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/transport/boundary.cl"
#include "photon/transport/retry.cl"
#include "photon/transport/segment.cl"
#include "photon/vector.cl"

INLINE void enter_first(const World *w, Photon *p, const Place place) {
    const float3 ahead = along(p->position, w->domain.margin / 2, p->direction);
    enter(p, ambient_place(&w->domain, place, ahead));
}

// A photon that starts on an edge or a corner of a plain mesh is in no volume, so it moves clear
// along its ray. Returns whether it has passed the face that was hit. A turned ray tells the volume
// on one side of a face that the photon runs along, so the photon moves to that side too.
INLINE bool leave_start(const Geometry *g, Photon *p, const float3 direction, const Hit *hit,
                        const bool is_turned) {
    const Face face = face_of(g, p->position, direction, hit);
    const float clear = 2 * face.near, height = -hit->distance * fma_dot(face.normal, direction);
    const bool passes = hit->distance < 2 * clear;
    if (passes) p->position = along(p->position, 3 * clear, direction);
    else if (is_turned)
        p->position = along(p->position, clear, height < clear ? face.normal : direction);
    return passes;
}

// Among plain meshes the first ray also finds the photon's volume.
INLINE bool is_located(const Photon *p) { return PROBING || !BODIES || p->volume != NONE; }

INLINE float reach_of(const Segment *segment) {
    return segment->reach + (DOMAIN && segment->event == AT_WALL ? segment->beyond : 0);
}

// Finds the face that the segment `meets`, if any. Returns false if it has to be traced again, or
// if the photon is aborted. `cut` is where a ray from far away stops to look again.
INLINE bool trace_segment(const World *w, Photon *p, const WavelengthBin bin, const uint4 bits,
                          const float cut, Segment *segment, Retry *retry, bool *meets,
                          Face *face) {
    const Geometry *g = &w->geometry;
    const bool located = is_located(p);
    const float3 direction = segment->direction;
    const float reach = reach_of(segment);
    const Hit hit = trace(g, p->position, direction, reach, segment->event != BULK_ABSORBED);
    if (!located) {
        // Any other direction tells the volume as well.
        const bool is_turned = retry->angle > 0, is_unsure = is_ambiguous(&hit);
        // The photon moves aside so that its ray meets that triangle clear of the edge.
        if (!is_unsure && retry->attempts < 4 && leaves_at_edge(g, p->position, direction, &hit)) {
            p->position += face_of(g, p->position, direction, &hit).inward;
            retry->attempts++;
            return false;
        }
        const bool moves_on = (is_turned || is_unsure) && hit.instance != NONE &&
                              leave_start(g, p, direction, &hit, is_turned);
        retry->angle = is_unsure && !moves_on ? 1 : 0;
        if (is_unsure || moves_on) {
            gives_up(p, retry, MAX_DISAGREEMENTS);
            return false;
        }
        enter_first(w, p, place_before(g, p->position, direction, &hit));
        if (VOLUMES || TURBID || is_turned || cut < INFINITY) return false;
        *segment = sample_segment(w, p, direction, coefficients_of(w, p->medium, bin), bits, 0);
        // The same bits give the same path on the next call, which then checks the path's end.
        if (segment->event != BULK_ABSORBED && segment->reach <= hit.distance) return false;
    }
    if (hit.horizon < fmin(hit.distance, segment->reach)) {
        retry->cut = hit.horizon;
        return false;
    }

    if (SEAMS && hit.seam < hit.distance && retry->attempts < MAX_DOUBLINGS) {
        retry->attempts++;
        turn_ray(p, hit.seam, 0, retry);
        return false;
    }

    *meets = hit.instance != NONE && (located || hit.distance < segment->reach);
    if (*meets) return settle_face(w, p, segment->direction, &hit, face, retry);
    if (!(hit.ends_near_face && segment->reach < NEVER)) return true;
    if (gives_up(p, retry, MAX_ATTEMPTS)) return false;
    if (segment->event == APPROACHED) {
        turn_ray(p, reach, 0, retry);
    } else {
        p->draws++;
        retry->cleared = reach;
    }
    return false;
}
