// One flight of a photon, and the interaction that ends it.
//
// No photon leaks through a face, because each ray starts where its side of every face is certain:
//   - a photon leaves a face from a point that is clear of it and of all others (face.cl);
//   - if there is no such point, as beside an edge, its ray is turned slightly and traced again
//     (retry.cl);
//   - it does not scatter within the rounding error of a face, but flies on, or is shifted before it;
//   - if it is too far from some faces to tell them apart, it flies nearer and looks again.
//
// Expects:
//   DETECTED, BULK_ABSORBED, ESCAPED, ABORTED, TIMED_OUT: history bits
//   SURFACE_ABSORBED: another
//   SURFACE_LOSSES: whether what surfaces absorb is scored on the grid
//   ENDED: the history bits that end a photon
//   PLANES: whether the irradiance is scored on any plane
//   NEVER: the length from which a process never happens
//   SURROUNDING: the material around all bodies
//   PROBING: whether faces are examined by probe.cl
//   NAVIGATES: whether any volume lists its bounds, for navigation.cl
//   LISTED: whether some of many parts are tested in turn
//   DISTANCE_GRID: whether any volume needs that grid
//   OPEN: whether any open part names the materials on its sides
//   HIDDEN_FACES: whether any primitive has faces that are no part's
//   THIN_LAYERS: whether any part is a THIN_LAYER
//   FINITE_WORLD: whether a photon that leaves all volumes has escaped
//   DOMAIN: whether the scene has a domain
//   BODIES: whether the scene has any body
//   TURBID: whether photons scatter many times between two faces
//   VARYING: whether any material varies on a voxel grid
//   WEIGHTS: whether absorption reduces the weight (implicit capture)

#include "photon/arithmetic.cl"
#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/domain.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/navigation.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/safety.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/volumes.cl"
#include "photon/optics/direction.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/transport/boundary.cl"
#include "photon/transport/interaction.cl"
#include "photon/transport/readouts.cl"
#include "photon/transport/retry.cl"
#include "photon/transport/roulette.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/segment_bits.cl"
#include "photon/transport/tallies.cl"
#include "photon/transport/thin_layer.cl"
#include "photon/transport/trace_segment.cl"
#include "photon/vector.cl"

// This many segments count as one step, so that a ray that curves for ever still ends.
#define MAX_SEGMENTS 64

// What the position of a photon far from the scene lost when it was loaded, if it has not moved.
INLINE float3 lost_digits(const World *w, const Photon *p, global const PhotonRecord *record) {
    const float3 position = record->position_time.xyz, residual = record->residual_wavelength.xyz;
    const float3 origin = w->geometry.origin, difference = position - origin;
    if (any(p->position != relative_to(origin, position, residual))) return (float3)0;
    return (difference - p->position) + (two_sum_error(position, -origin, difference) + residual);
}

typedef enum {
    STEP_ENDED,
    STRIDE_ENDED,  // the flight goes on, and needs nothing of `Retry`
    UNFINISHED,    // the flight goes on, or is traced again
} Outcome;

// How a ray's face may be found.
#define BY_NAVIGATION 1
#define BY_TRACE 2

// Follows one ray. If none of the `methods` can, the photon is left as it is.
INLINE Outcome fly(const World *w, DISTANCE_PARAMETERS, global const PhotonRecord *record,
                   Photon *p, WavelengthBin *bin, Retry *retry, const int methods,
                   Tallies *tallies) {
    const Geometry *g = &w->geometry;
    if (!BODIES && p->volume == NONE) enter_first(w, p, (Place){WORLD_VOLUME, SURROUNDING});
    const bool located = is_located(p);
    const uint4 bits = kept_bits(segment_bits(p, w->seed));
    const float3 direction = BODIES ? ray_direction(p, retry, bits) : p->direction;
    Segment segment = {.direction = direction, .reach = INFINITY, .event = BULK_ABSORBED};
    if (located) {
        const Coefficients coefficients = coefficients_of(w, p->medium, *bin);
        segment = sample_segment(w, p, direction, coefficients, bits, retry->cleared);
    }
    const bool may_be_far = !located || (!FINITE_WORLD && p->volume == WORLD_VOLUME) || OPEN;
    const float horizon =
        may_be_far ? horizon_for((float3)0, g->extent / 2, p->position, segment.direction)
                   : INFINITY;
    const float cut = BODIES || DOMAIN ? fmin(retry->cut, horizon) : INFINITY;
    if (located && cut < segment.reach) {
        segment.reach = cut;
        segment.event = APPROACHED;
    }
    const Volume own = g->volumes[located ? p->volume : WORLD_VOLUME];
    const Outlook outlook =
        outlook_from(distances, distance_grid, &own, p->position, segment.direction);
    // A warp waits for its longest ray, so beyond a smooth face the bulk takes over again.
    const float stride = fmax(retry->cleared, 0.0f) + outlook.ray;
    const bool is_stride = DISTANCE_GRID && located && stride < segment.reach &&
                           segment.reach < NEVER && is_uniform(w, p->medium);
    if (is_stride) {
        segment.reach = stride;
        segment.event = CONTINUES;
    }
    const float reach = reach_of(&segment);
    bool meets = false;
    Face face = {0};
    bool is_known = !BODIES;
    // A varying material needs a new free path at each hidden face, so it must see them all.
    const bool may_skip = !HIDDEN_FACES || is_uniform(w, p->medium);
    // Among listed parts some lane always needs a trace, and the others gain nothing by avoiding it.
    if (NAVIGATES && (TURBID || !LISTED) && methods & BY_NAVIGATION) {
        is_known = navigate(g, p->volume, p->position, segment.direction, reach,
                            segment.event != BULK_ABSORBED, &meets, &face) &&
                   retry->attempts == 0 && may_skip;
    }
    if (TURBID && VARYING && may_skip && !is_known && located && reach < NEVER) {
        const Bounds bounds = bounds_of(g, p->volume);
        is_known = reach >= outlook.from && reach <= outlook.to &&
                   is_clear_flight(g, &bounds, p->position,
                                   along(p->position, reach, segment.direction), reach);
        meets = false;
    }
    if (!is_known && !(methods & BY_TRACE)) return UNFINISHED;
    if (!is_known && !trace_segment(w, p, *bin, bits, cut, &segment, retry, &meets, &face))
        return p->history & ABORTED ? STEP_ENDED : UNFINISHED;

    const bool escapes = !meets && !(segment.reach < NEVER);
    float distance = meets ? face.distance : segment.reach;
    const float start = p->time, weight = p->weight;
    const bool in_time = advance(p, &segment, &distance, bits, tallies);
    if (PLANES) {
        Photon before = *p;
        before.weight = weight;
        const float3 reached = along(p->position, segment.stays ? 0 : distance, segment.direction);
        const FlightEnd end = {meets && in_time ? leave_face(&face, -1) : reached, escapes && in_time,
                               in_time && (meets || segment.event == AT_WALL)};
        score_planes(&tallies->readouts, &tallies->scorer, &before, segment.direction, distance, end,
                     segment.capture);
    }
    const bool approaches = !meets && segment.event == APPROACHED && in_time;
    p->draws += !approaches;
    if (escapes) {
        p->time = start;
        p->history |= ESCAPED;
        return STEP_ENDED;
    }
    const float3 lost = approaches ? lost_digits(w, p, record) : (float3)0;
    if (!segment.stays) p->position = along(p->position, distance, segment.direction);
    const float index = segment.medium.index + bend(w, p, &segment, distance);
    if (!in_time) {
        p->history |= TIMED_OUT;
        return STEP_ENDED;
    }
    if (approaches) {
        p->position += lost;
        retry->cleared -= distance;
        retry->cut = INFINITY;
        retry->angle = 0;
        return UNFINISHED;
    }
    if (meets) {
        if (fma_dot(p->direction, face.normal) >= 0)
            set_direction(p, segment.direction, perpendicular_to(segment.direction, 0));
        const int medium = p->medium;
        score_face(&tallies->readouts, &tallies->scorer, p, &face);
        if (THIN_LAYERS && face.layer != WORLD_VOLUME) cross_thin_layer(w, p, bin, &face, tallies);
        else meet_face(w, p, bin, index, &face, bits);
        if (SURFACE_LOSSES && p->history & SURFACE_ABSORBED) score_surface_loss(&tallies->scorer, p, face.normal);
        // Navigation and the bulk do not see another body's hidden face, and have taken the flights
        // that end soon after it. So a new free path from there would be biased.
        if (PROBING && face.is_hidden && p->medium == medium && is_uniform(w, medium) &&
            !(FINITE_WORLD && p->history & ENDED)) {
            p->draws--;
            *retry = (Retry){retry->cleared - distance, INFINITY, 0, 0, retry->segments, 0};
            return UNFINISHED;
        }
    } else if (DOMAIN && segment.event == AT_WALL) {
        meet_wall(w, p, *bin, index, segment.normal, bits);
    } else {
        interact(w, p, bin, segment.event, bits, tallies);
    }
    // A detected photon plays Russian roulette for a weight of 1, so that hits need no weights.
    const bool detected = p->history & DETECTED;
    if (WEIGHTS && (detected || (!(p->history & ENDED) && p->weight < tallies->roulette))) {
        tallies->gained +=
            russian_roulette(w->seed, p, detected ? 1 : fmin(10 * tallies->roulette, 1.0f));
    }
    if (is_stride && !meets && !(p->history & ENDED)) return STRIDE_ENDED;
    const bool continues =
        meets ? PROBING && face.is_hidden : (VOLUMES || WEIGHTS) && segment.event == CONTINUES;
    if (!continues || p->history & ENDED) return STEP_ENDED;
    *retry = (Retry){0, INFINITY, 0, 0, retry->segments + 1, 0};
    return retry->segments == MAX_SEGMENTS ? STEP_ENDED : UNFINISHED;
}
