// Photon transport. A step is one flight and the interaction that ends it. The work-items are
// persistent threads: each takes a photon from the queue, steps it in registers, and takes the
// next, so that none idles.
//
// No photon leaks through a face, because each ray starts where its side of every triangle is
// certain:
//   - a photon leaves a face from a point clear of it and of its neighbours (ray_offset.cl);
//   - it does not scatter within the rounding error of a triangle, but flies on;
//   - if rounding could have swapped two faces, its ray is turned slightly and traced again.
//
// Expects:
//   DETECTED, BULK_ABSORBED, ESCAPED, ABORTED, TIMED_OUT: history bits
//   RAYLEIGH, SPECULAR, REEMITTED, SCATTERED: history bits
//   ENDED: the history bits that end a photon
//   ROUNDING: a bound on the relative rounding error of a distance
//   NEVER: the length from which a process never happens
//   SURROUNDING: the material around all bodies
//   TOUCHING: whether any parts share a face
//   DOMAIN: whether the scene has a domain
//   BODIES: whether the scene has any body
//   SCATTERING: whether any material has Rayleigh scattering
//   PHASE: whether any material scatters by a phase function
//   BENDING: whether any refractive index varies
//   REEMISSION: whether any material or surface re-emits
//   TIME_LIMIT: whether photons end at a given time
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   SCORING: whether a fluence is scored

#include <schlieren/queue.cl>

#include "device/atomic.cl"
#include "photon/fixed_point.cl"
#include "photon/geometry/bvh.cl"
#include "photon/geometry/domain.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/scene.cl"
#include "photon/optics/direction.cl"
#include "photon/optics/phase_function.cl"
#include "photon/optics/rayleigh.cl"
#include "photon/optics/reemission.cl"
#include "photon/optics/surface/fresnel.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/scoring/fluence.cl"
#include "photon/transport/boundary.cl"
#include "photon/transport/roulette.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/warp.cl"
#include "photon/vector.cl"

typedef struct {
    uint photon;
    uint steps;  // taken in this call of propagate
} QueuedPhoton;

// The state of a flight that has to be traced again.
typedef struct {
    float cleared;  // the distance already flown without an interaction
    uint perturbations;
    uint extensions;
    uint segments;
} Retry;

// Faces that stay ambiguous after this many doublings of the perturbation are taken to coincide.
#define MAX_PERTURBATIONS 10
#define MAX_EXTENSIONS 4096
// This many segments count as one step, so that a ray that curves for ever still ends.
#define MAX_SEGMENTS 64
// In full turns.
#define GOLDEN_ANGLE 0.381966f

// The limits of a run, and one work-item's part of its tallies.
typedef struct {
    float max_time;
    float roulette;  // the weight below which Russian roulette is played
    ulong absorbed;  // the weight that materials have absorbed
    ulong gained;    // the weight that Russian roulette has added
    Scorer scorer;
} Tallies;

INLINE bool survives(const uint event) { return event != BULK_ABSORBED; }

// Advances a photon's time and weight along a segment, and scores it; the caller moves it. Returns
// false if it reaches the time limit, and `distance` is then how far it got.
INLINE bool advance(Photon *p, const Segment *segment, float *distance, const float dither,
                    Tallies *tallies) {
    const Medium *m = &segment->medium;
    const float time_left = fmax(tallies->max_time - p->time, 0.0f);
    const bool in_time = !TIME_LIMIT || *distance * m->slowness <= time_left;
    if (!in_time) *distance = fmin(*distance, time_left / m->slowness);
    if (SCORING)
        score_flight(&tallies->scorer, p, segment->direction, *distance, m->slowness, m->absorption,
                     segment->capture, dither);
    if (!(*distance < NEVER)) return true;
    p->time = fma(*distance, m->slowness, p->time);
    if (WEIGHTS) {
        const float depth = segment->capture * *distance;
        const float left = depth > THIN
                               ? p->weight * exp(-depth)
                               : fma(-p->weight * depth, thin_transmission(depth), p->weight);
        tallies->absorbed += to_fixed_point(p->weight - left, WEIGHT_ONE);
        p->weight = left;
    }
    return in_time;
}

// Turns a ray slightly, since rounding may have swapped two faces. Returns false once every
// perturbation has failed.
INLINE bool perturb(const World *w, Photon *p, const Hit *hit, const uint4 bits, Retry *retry) {
    if (++retry->perturbations > MAX_PERTURBATIONS) {
        p->history |= ABORTED;
        p->solid = w->geometry.instances[hit->instance].solid;
        return false;
    }
    const float angle = fmin(
        ROUNDING * (1 + w->geometry.extent / hit->distance) * (1 << retry->perturbations), 0.1f);
    const float3 sideways = perpendicular_to(
        p->direction, uniform_left_over(bits) + GOLDEN_ANGLE * retry->perturbations);
    set_direction(p, along(p->direction, angle, sideways), p->polarization);
    return true;
}

INLINE void interact(const World *w, Photon *p, WavelengthBin *bin, const Segment *segment,
                     const float index, const uint4 bits) {
    if (DOMAIN && segment->event == AT_WALL) {
        const int beyond = p->medium == SURROUNDING ? w->domain.medium : SURROUNDING;
        const float ratio = index / index_in(&w->optics, beyond, *bin, p->position);
        // A curved ray may have turned parallel to the wall by now.
        const bool faces = fma_dot(p->direction, segment->normal) < 0;
        if (faces && ratio != 1 && fresnel_reflect(p, segment->normal, ratio, bits)) {
            p->history |= SPECULAR;
        } else if (faces) {
            p->medium = beyond;
        }
        return;
    }
    p->history |= segment->event & ~CONTINUES;
    if (SCATTERING && segment->event == RAYLEIGH) scatter_rayleigh(p, bits);
    if (PHASE && segment->event == SCATTERED) scatter_by_phase(&w->optics, p, bits, w->seed);
    if (REEMISSION && segment->event == REEMITTED) {
        global const MaterialProperties *material = &w->optics.properties[p->medium].material;
        reemit(&w->optics, material->reemission_wavelength, material->reemission_delay, p, bin,
               w->seed);
    }
}

// Traces one ray. Returns true if that completes a step, and false if the flight continues or is
// traced again.
INLINE bool fly(const World *w, Photon *p, WavelengthBin *bin, Coefficients *coefficients,
                Retry *retry, Tallies *tallies) {
    const uint4 bits = random_bits(p, w->seed);
    const bool located = p->medium != NONE;
    Segment segment = {.direction = p->direction, .reach = INFINITY, .event = BULK_ABSORBED};
    if (located) {
        // Caching is worth its registers only where a photon takes many steps in one material.
        if (!PHASE || REEMISSION || coefficients->material != p->medium)
            *coefficients = coefficients_of(w, p->medium, *bin);
        segment = sample_segment(w, p, *coefficients, bits, retry->cleared);
    }
    const float trace_distance =
        DOMAIN && segment.event == AT_WALL ? segment.reach + segment.beyond : segment.reach;
    Hit hit = {trace_distance, -1, -1, trace_distance, INFINITY, INFINITY, false};
    if (BODIES)
        hit = trace(&w->geometry, p->position, segment.direction, trace_distance,
                    survives(segment.event));

    Face face;
    const bool shared = TOUCHING && find_shared(w, p->position, segment.direction, &hit, &face);
    if (!shared && is_ambiguous(&hit)) return !perturb(w, p, &hit, bits, retry);
    if (!located) {
        p->medium = ambient_medium(&w->domain, shared ? face.before : medium_before(w, &hit),
                                   along(p->position, w->domain.margin / 2, p->direction));
        if (VOLUMES || PHASE) return false;
        segment = sample_segment(w, p, coefficients_of(w, p->medium, *bin), bits, 0);
        // The same bits give the same path on the next call, which then checks the path's end.
        if (survives(segment.event) && segment.reach <= hit.distance) return false;
    }

    p->draws++;
    const bool meets = hit.triangle >= 0 && (located || hit.distance < segment.reach);
    const bool escapes = !meets && !(segment.reach < NEVER);
    if (!meets && !escapes && hit.ends_near_face) {
        retry->cleared = located ? trace_distance : segment.reach;
        if (++retry->extensions <= MAX_EXTENSIONS) return false;
        p->history |= ABORTED;
        return true;
    }
    float distance = meets ? hit.distance : segment.reach;
    const float start = p->time;
    // `bits.z` otherwise decides only what follows the flight, so it can dither the score too.
    const bool in_time = advance(p, &segment, &distance, uniform_from(bits.z), tallies);
    if (escapes) {
        p->time = start;
        p->history |= ESCAPED;
        return true;
    }
    if (meets && !shared) face = face_of(w, p->position, segment.direction, &hit);
    p->position = along(p->position, distance, segment.direction);
    const float index = segment.medium.index + bend(w, p, &segment, distance);
    if (!in_time) {
        p->history |= TIMED_OUT;
        return true;
    }
    if (meets) {
        if (BENDING && fma_dot(p->direction, face.normal) >= 0)
            set_direction(p, segment.direction, p->polarization);
        meet_surface(w, p, bin, index, &face, bits);
    } else {
        interact(w, p, bin, &segment, index, bits);
    }
    // A detected photon plays Russian roulette for a weight of 1, so that hits need no weights.
    const bool detected = p->history & DETECTED;
    if (WEIGHTS && (detected || (!(p->history & ENDED) && p->weight < tallies->roulette))) {
        tallies->gained +=
            russian_roulette(w->seed, p, detected ? 1 : fmin(10 * tallies->roulette, 1.0f));
    }
    if (!(VOLUMES || WEIGHTS) || meets || segment.event != CONTINUES || p->history & ENDED)
        return true;
    *retry = (Retry){.segments = retry->segments + 1};
    return retry->segments == MAX_SEGMENTS;
}

// Returns false if the photon has ended, or is aborted now because the tables lack its wavelength.
INLINE bool load_queued(const World *w, const int scene, global PhotonRecord *record, Photon *p,
                        WavelengthBin *bin) {
    *p = unpack(*record, w->geometry.origin, scene);
    if (p->history & ENDED) return false;
    const bool known = p->wavelength >= w->optics.knots[0] &&
                       p->wavelength <= w->optics.knots[w->optics.intervals];
    if (known) *bin = wavelength_bin(w->optics.knots, w->optics.intervals, p->wavelength);
    else record->direction_history.w = as_float(p->history | ABORTED);
    return known;
}

kernel void queue_photons(const uint count, QUEUE_OUTPUT(QueuedPhoton, pending)) {
    const QueuedPhoton entry = {get_global_id(0), 0};
    if (entry.photon < count) pending[entry.photon] = entry;
    if (entry.photon == 0) pending_cursor->length = count;
}

// A warp loads new photons only once this many of its work-items are idle, since the others wait
// meanwhile: in lockstep, and after it.
#define LOCKSTEP_MIN_IDLE 16
#define MIN_IDLE 4

// Each work-item runs for `budget` iterations, finishes the step that it is in, and queues its
// photon. A photon is also queued after each of its first `lockstep_steps`, to keep pace with its
// neighbours. `weight_sums` gets the weight that materials have absorbed, and the weight gained at
// Russian roulette.
kernel void propagate(global PhotonRecord *restrict photons, QUEUE_INPUT(QueuedPhoton, pending),
                      QUEUE_OUTPUT(QueuedPhoton, unfinished), WORLD_PARAMETERS,
                      const uint max_steps, const uint lockstep_steps, const float max_time,
                      const float roulette, global ulong *restrict weight_sums, SCORE_PARAMETERS,
                      const ulong budget) {
    const World world = WORLD;
    const uint waiting = QUEUE_LENGTH(pending);
    if (waiting == 0) return;
    const Retry fresh = {0, 0, 0, 0};
    Tallies tallies = {max_time, roulette, 0, 0, {paths, losses, grid, 0, 0, 0}};

    QueuedPhoton entry = {0, 0};
    Photon photon;
    WavelengthBin bin;
    Coefficients coefficients;
    Retry retry = fresh;
    int iterations_left = (int)budget;
    bool is_flying = false, takes_more = true;
    // The loop has a single back edge and no exit in its body, so a warp stays converged.
    while (count_in_warp(takes_more || is_flying) > 0) {
        const int min_idle =
            lockstep_steps > 0 && entry.steps <= lockstep_steps ? LOCKSTEP_MIN_IDLE : MIN_IDLE;
        if (count_in_warp(!is_flying) >= min_idle && !is_flying && takes_more) {
            const uint next = QUEUE_TAKE(pending);
            takes_more = next < waiting;
            if (takes_more) {
                entry = pending[next];
                coefficients.material = NONE;
                is_flying = load_queued(&world, scene, photons + entry.photon, &photon, &bin) &&
                            entry.steps < max_steps;
            }
        }
        sync_warp();
        if (--iterations_left <= 0) takes_more = false;
        if (is_flying && fly(&world, &photon, &bin, &coefficients, &retry, &tallies)) {
            retry = fresh;
            entry.steps++;
            const bool goes_on = !(photon.history & ENDED) && entry.steps < max_steps;
            is_flying = goes_on && iterations_left > 0 && entry.steps > lockstep_steps;
            if (!is_flying) {
                photons[entry.photon] = pack(&photon, world.geometry.origin, scene);
                if (goes_on) QUEUE_PUSH(unfinished, entry);
            }
        }
    }
    if (SCORING) flush(&tallies.scorer, tallies.scorer.pending);
    if (WEIGHTS) atomic_add_64(weight_sums, tallies.absorbed);
    if (WEIGHTS) atomic_add_64(weight_sums + 1, tallies.gained);
}

// Without WEIGHTS, a detected photon that was supplied with a weight plays Russian roulette here,
// so that `propagate` costs other photons nothing. Its position is left untouched.
kernel void roulette_hits(global PhotonRecord *restrict photons, const uint count, const ulong seed,
                          global ulong *restrict weight_sums) {
    if (get_global_id(0) >= count) return;
    global PhotonRecord *record = photons + get_global_id(0);
    Photon p = unpack(*record, (float3)0, NONE);
    if (!(p.history & DETECTED && p.weight < 1)) return;
    atomic_add_64(weight_sums + 1, russian_roulette(seed, &p, 1));
    const PhotonRecord played = pack(&p, (float3)0, NONE);
    record->direction_history = played.direction_history;
    record->polarization_draws = played.polarization_draws;
    record->name = played.name;
}
