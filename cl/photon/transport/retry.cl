// Decides whether a photon can leave the face that its ray has hit. If not, the ray is traced
// again, turned slightly or from nearer by.
//
// Expects:
//   ABORTED: a history bit
//   ROUNDING: a bound on the relative rounding error of a distance
//   SURROUNDING: the material around all bodies
//   PROBING: whether faces are examined by probe.cl
//   LABELS: whether any primitive is a label grid
//   DOMAIN: whether the scene has a domain

#include "photon/geometry/clearance.cl"
#include "photon/geometry/coincident_faces.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/volumes.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The state of a flight that has to be traced again. `swap_photons` in held_photon.cl names its
// fields.
typedef struct {
    float cleared;  // see `sample_segment`
    float cut;      // the distance at which the flight stops to look again
    float angle;    // by which its ray is turned
    uint attempts;
    uint segments;
    uint turns;
} Retry;

#define FIRST_TRY ((Retry){0, INFINITY, 0, 0, 0, 0})

// The ray's turn doubles this many times at most. That moves the hit by a hundredth of its
// coordinates, and clears the narrowest wedge.
#define MAX_DOUBLINGS 15
#define MAX_ATTEMPTS 4096
// Faces that disagree about the photon's material after this many attempts do so everywhere.
#define MAX_DISAGREEMENTS 64

// Only the ray is turned. The photon keeps its direction, and so is merely displaced.
INLINE float3 ray_direction(const Photon *p, const Retry *retry, const uint4 bits) {
    if (retry->angle == 0) return p->direction;
    const float turns = fma(GOLDEN_ANGLE, retry->attempts, uniform_left_over(bits));
    const float3 sideways = perpendicular_to(p->direction, turns);
    // Beyond the doublings the turn varies apart from its azimuth, so that all directions come up.
    const float varied = M_SQRT2_F * retry->attempts;
    const float factor = retry->attempts > MAX_DOUBLINGS ? 1.5f * (varied - floor(varied)) : 1;
    const float angle = factor * retry->angle;
    return unit(along(fma(-angle, angle, 1.0f) * p->direction, angle, sideways));
}

// Counts an attempt, and returns whether the photon is aborted.
INLINE bool gives_up(Photon *p, Retry *retry, const uint most) {
    if (++retry->attempts > most) p->history |= ABORTED;
    return retry->attempts > most;
}

// The first turn moves the ray's end by about the rounding of a shape with this radius.
INLINE void turn_ray(const Photon *p, const float distance, const float radius, Retry *retry) {
    const float first =
        ROUNDING * (1 + (sqrt(fma_dot(p->position, p->position)) + radius) / distance);
    const float next = retry->attempts > MAX_DOUBLINGS ? retry->angle : 2 * retry->angle;
    retry->angle = fmin(fmax(next, 2 * first), 2.0f);
    if (!PROBING) return;
    // Where faces crowd, many turns fail, so there are two to each doubling. A ray that now misses
    // the face stops just past it, since flying on would magnify the displacement.
    const uint turns = min(retry->turns++, 2u * MAX_DOUBLINGS);
    const float turn = first * ((2 + turns % 2) << turns / 2);
    retry->angle = fmin(turn, 2.0f);
    retry->cut = distance * fma(2.0f, turn, 1.5f);
}

// The volume that a photon is in, as the parts around it name it.
INLINE Place host_of(const World *w, const Photon *p) {
    if (LABELS) return place_of(&w->geometry, w->geometry.volumes[p->volume].host);
    return DOMAIN && p->volume == DOMAIN_VOLUME ? (Place){WORLD_VOLUME, SURROUNDING}
                                                : (Place){p->volume, p->medium};
}

// Settles the face that a ray has hit. Returns false if the ray has to be traced again, or if the
// photon is aborted.
INLINE bool settle_face(const World *w, Photon *p, const float3 direction, const Hit *hit,
                        Face *face, Retry *retry) {
    const Geometry *g = &w->geometry;
    *face = face_of(g, p->position, direction, hit);
    const Place host = host_of(w, p);
    const float ray_error = ROUNDING * hit->distance * fma_dot(fabs(face->normal), fabs(direction));
    const float to_second = (hit->second - hit->distance) * -fma_dot(face->normal, direction);
    const bool is_crowded = is_ambiguous(hit) || (PROBING && to_second < 4 * ray_error);
    const bool is_far = ray_error > OFFSET * face->error;
    bool is_settled = !is_crowded && face->is_certain;
    // A coarser face may coincide with this one, and keep the photon from coming any nearer.
    if (PROBING && !is_settled && !(is_far && is_crowded && retry->turns == 0))
        is_settled = probe_face(g, p->position, hit->instance, host, face);
    const bool disagrees = is_settled && face->before.medium != host.medium;
    if (is_settled && !disagrees) return true;

    // A ray that was turned far could miss the faces that disagree, and so hide the fault.
    if (gives_up(p, retry, disagrees ? MAX_DISAGREEMENTS : MAX_ATTEMPTS)) p->solid = face->solid;
    else if (is_far && (is_crowded || disagrees)) retry->cut = APPROACH * hit->distance;
    else if (!disagrees || (PROBING ? retry->turns / 2 : retry->attempts) < MAX_DOUBLINGS / 2)
        turn_ray(p, hit->distance, g->primitives[hit->instance].radius, retry);
    return false;
}
