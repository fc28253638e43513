// Traces a segment through the whole scene, and decides whether the photon can fly it.
//
// Expects:
//   BULK_ABSORBED, REEMITTED: history bits
//   NEVER: the length from which a process never happens
//   ROUNDING: a bound on the relative rounding error of a distance
//   REEMISSION: whether any material or surface re-emits
//   PROBING: whether faces are examined by probe.cl
//   SEAMS: whether rounding may leave a crack between parts that touch
//   DOMAIN: whether the scene has a domain
//   BODIES: whether the scene has any body
//   TURBID: whether photons scatter many times between two faces

#include "photon/geometry/bvh.cl"
#include "photon/geometry/clearance.cl"
#include "photon/geometry/domain.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/primitives/triangle.cl"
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

// A photon whose first ray is unsure of its volume may start on a face, an edge or a corner. It
// then tries short rays, first along its way and then aside, and moves to the end of one that is
// clear of all faces. From there any direction tells the volume. Returns whether this ray does.
INLINE bool tells_volume(const Geometry *g, Photon *p, const float3 direction, const Hit *hit,
                         Retry *retry) {
    if (retry->cut < INFINITY) {
        const bool is_clear = hit->instance == NONE && !hit->ends_near_face;
        // Rounding may have put it just within a tip, from which few rays lead further in.
        const bool passes = hit->instance != NONE && hit->distance < retry->cut / 4;
        if (is_clear || passes) p->position = along(p->position, retry->cut, direction);
        retry->cut = is_clear ? INFINITY : 1.1f * retry->cut;
        retry->angle = is_clear ? 0 : 1;
    } else if (!is_ambiguous(hit) && !leaves_at_edge(g, p->position, direction, hit)) {
        *retry = FIRST_TRY;
        return true;
    } else if (retry->attempts == 0) {
        const Triangle t = g->triangles[hit->triangle];
        retry->cut = 2 * OFFSET * error_bound(&t, g->instances[hit->instance].transform_extent);
    } else {
        retry->angle = 1;
    }
    gives_up(p, retry, MAX_DISAGREEMENTS);
    return false;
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
    const float reach = located ? reach_of(segment) : retry->cut;
    const bool check_end = located ? segment->event != BULK_ABSORBED : reach < INFINITY;
    const Hit hit = trace(g, p->position, direction, reach, check_end);
    if (!located) {
        const bool is_turned = retry->angle > 0;
        if (!tells_volume(g, p, direction, &hit, retry)) return false;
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
    // A shifter's free path may be far below an error bound. Flying on would then give absorption
    // one chance after another, so the photon is shifted where it is.
    segment->stays = REEMISSION && segment->event == REEMITTED && reach < 4 * ROUNDING * g->extent;
    if (segment->stays) return true;
    if (gives_up(p, retry, MAX_ATTEMPTS)) return false;
    if (segment->event == APPROACHED) {
        turn_ray(p, reach, 0, retry);
    } else {
        p->draws++;
        retry->cleared = reach;
    }
    return false;
}
