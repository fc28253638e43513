// Photon transport. A step is one flight and the interaction that ends it. The work-items are
// persistent threads: each takes a photon from the queue, steps it in registers, and takes the
// next, so that none idles.
//
// Expects:
//   DETECTED, ABORTED: history bits
//   ENDED: the history bits that end a photon
//   PROBING: whether faces are examined by probe.cl
//   BODIES: whether the scene has any body
//   EXACT: whether any primitive is exact
//   TURBID: whether photons scatter many times between two faces
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   SCORING: whether a fluence is scored

#include <schlieren/queue.cl>

#include "device/atomic.cl"
#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/volumes.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/scoring/fluence.cl"
#include "photon/transport/bulk_loop.cl"
#include "photon/transport/flight.cl"
#include "photon/transport/retry.cl"
#include "photon/transport/roulette.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/tallies.cl"
#include "photon/transport/trace_segment.cl"
#include "photon/transport/warp.cl"
#include "photon/vector.cl"

typedef struct {
    uint photon;
    uint steps;  // taken in this call of propagate
} QueuedPhoton;

// Returns false if the photon has ended, or is aborted now because the tables lack its wavelength.
INLINE bool load_queued(const World *w, const int scene, global PhotonRecord *record, Photon *p,
                        WavelengthBin *bin) {
    *p = unpack(*record, w->geometry.origin, scene);
    p->medium = place_of(&w->geometry, max(p->volume, WORLD_VOLUME)).medium;
    if (p->history & ENDED) return false;
    const bool known = p->wavelength >= w->optics.knots[0] &&
                       p->wavelength <= w->optics.knots[w->optics.intervals];
    if (known) *bin = wavelength_bin(w->optics.knots, w->optics.intervals, p->wavelength);
    else record->direction_history.w = as_float(p->history | ABORTED);
    return known;
}

// Queues every `stride`-th photon from the first on, then those from the second on, and so on.
kernel void queue_photons(const uint count, const uint stride,
                          QUEUE_OUTPUT(QueuedPhoton, pending)) {
    const QueuedPhoton entry = {get_global_id(0), 0};
    const uint turn = entry.photon % stride,
               before = turn * (count / stride) + min(turn, count % stride);
    if (entry.photon < count) pending[before + entry.photon / stride] = entry;
    if (entry.photon == 0) pending_cursor->length = count;
}

// Finds the volumes of new photons, apart from those among plain meshes, whose first ray does that.
kernel void locate_photons(global PhotonRecord *restrict photons, const uint count,
                           WORLD_PARAMETERS) {
    if (!PROBING || get_global_id(0) >= count) return;
    const World world = WORLD;
    global PhotonRecord *record = photons + get_global_id(0);
    Photon p = unpack(*record, world.geometry.origin, scene);
    if (p.volume != NONE || p.history & ENDED) return;
    const float3 given = p.position;
    Place place;
    if (locate(&world.geometry, &p.position, p.direction, &place)) enter_first(&world, &p, place);
    else p.history |= ABORTED;
    const PhotonRecord located = pack(&p, world.geometry.origin, scene);
    // A far photon needs all the digits of its record.
    if (any(p.position != given) || p.history & ABORTED) *record = located;
    else record->last = located.last;
}

// A warp loads new photons only once this many of its work-items are idle, since the others wait
// meanwhile: in lockstep, and after it.
#define LOCKSTEP_MIN_IDLE 16
#define MIN_IDLE (EXACT || (TURBID && BODIES) ? 2 : 4)

// Each work-item runs for `budget` iterations, finishes the step that it is in, and queues its
// photon. A photon is also queued after each of its first `lockstep_steps`, to keep pace with its
// neighbours. `weight_sums` gets the weight that materials have absorbed, and the weight gained at
// Russian roulette. `by_material` has `copies` sums for each material.
kernel void propagate(global PhotonRecord *restrict photons, QUEUE_INPUT(QueuedPhoton, pending),
                      QUEUE_OUTPUT(QueuedPhoton, unfinished), WORLD_PARAMETERS, DISTANCE_PARAMETERS,
                      const uint max_steps, const uint lockstep_steps, const float max_time,
                      const float roulette, global ulong *restrict weight_sums, SCORE_PARAMETERS,
                      global ulong *restrict by_material, const uint copies, const ulong budget) {
    const World world = WORLD;
    const uint waiting = QUEUE_LENGTH(pending);
    if (waiting == 0) return;
    Tallies tallies = {max_time, roulette, {paths, losses, narrow, grid}, by_material, copies};

    QueuedPhoton entry = {0, 0};
    Photon photon = {0};
    WavelengthBin bin = {0};
    Retry retry = FIRST_TRY;
    int iterations_left = (int)budget;
    bool is_flying = false, is_in_step = false, takes_more = true;
    // The loop has a single back edge and no exit in its body, so a warp stays converged.
    while (count_in_warp(takes_more || is_flying) > 0) {
        const int min_idle =
            lockstep_steps > 0 && entry.steps <= lockstep_steps ? LOCKSTEP_MIN_IDLE : MIN_IDLE;
        if (count_in_warp(!is_flying) >= min_idle && !is_flying && takes_more) {
            const uint next = QUEUE_TAKE(pending);
            takes_more = next < waiting;
            if (takes_more) {
                entry = pending[next];
                is_flying = load_queued(&world, scene, photons + entry.photon, &photon, &bin) &&
                            entry.steps < max_steps;
            }
        }
        sync_warp();
        bool needs_ray = is_flying;
        if (TURBID) {
            const bool is_in_bulk = is_flying && !is_in_step && photon.volume != NONE &&
                                    is_uniform(&world, photon.medium);
            entry.steps += stay_in_bulk(&world, distances, distance_grid, &photon, bin,
                                        is_in_bulk ? max_steps - entry.steps : 0, &iterations_left,
                                        &needs_ray, &tallies);
        }
        if (--iterations_left <= 0) takes_more = false;
        if (needs_ray) {
            const Outcome outcome = fly(&world, distances, distance_grid, photons + entry.photon,
                                        &photon, &bin, &retry, &tallies);
            is_in_step = outcome == UNFINISHED;
            entry.steps += outcome == STEP_ENDED;
        }
        if (is_flying && !is_in_step) {
            retry = FIRST_TRY;
            const bool goes_on = !(photon.history & ENDED) && entry.steps < max_steps;
            is_flying = goes_on && iterations_left > 0 && (TURBID || entry.steps > lockstep_steps);
            if (!is_flying) {
                photons[entry.photon] = pack(&photon, world.geometry.origin, scene);
                if (goes_on) QUEUE_PUSH(unfinished, entry);
            }
        }
    }
    if (SCORING) flush(&tallies.scorer, tallies.scorer.pending);
    capture_in(&tallies, NONE);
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
