// Photon transport. A step is one flight and the interaction that ends it. The work-items are
// persistent threads: each takes a photon from the queue, steps it in registers, and takes the
// next, so that none idles.
//
// Expects:
//   DETECTED, ESCAPED, ABORTED: history bits
//   ENDED: the history bits that end a photon
//   PROBING: whether faces are examined by probe.cl
//   FINITE_WORLD: whether a photon that leaves all volumes has escaped
//   BODIES: whether the scene has any body
//   NAVIGATION_LOOP: whether steps are first tried in navigation_loop.cl
//   EXACT: whether any primitive is exact
//   MIXED_PARTS: whether parts of several kinds of primitive are tested in turn, in clear media
//   TURBID: whether photons scatter many times between two faces
//   POOLED: whether each warp has a pool of photons
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   SCORING: whether a fluence is scored
//   GROUP: the most work-items in a group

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
#include "photon/scoring/narrow_sums.cl"
#include "photon/transport/bulk_loop.cl"
#include "photon/transport/flight.cl"
#include "photon/transport/held_photon.cl"
#include "photon/transport/navigation_loop.cl"
#include "photon/transport/pool.cl"
#include "photon/transport/readouts.cl"
#include "photon/transport/retry.cl"
#include "photon/transport/roulette.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/tallies.cl"
#include "photon/transport/trace_segment.cl"
#include "photon/vector.cl"
#include "photon/warp.cl"

// How a photon begins a step.
INLINE Stage first_stage(const World *w, const Photon *p) {
    if (NAVIGATION_LOOP) return NAVIGATING;
    return TURBID && p->volume != NONE && is_uniform(w, p->medium) ? IN_BULK : NEEDS_RAY;
}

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
    if (FINITE_WORLD && p.volume == WORLD_VOLUME) p.history |= ESCAPED;
    const PhotonRecord located = pack(&p, world.geometry.origin, scene);
    // A far photon needs all the digits of its record.
    if (any(p.position != given) || p.history & ENDED) *record = located;
    else record->last = located.last;
}

// Among mixed parts an iteration runs more code than the instruction cache holds. Warps that begin
// each iteration together fetch it once for all.
INLINE bool any_has_work(const bool has_work) {
    return MIXED_PARTS ? any_in_group(has_work) : vote(has_work);
}

// A warp loads new photons only once this many of its work-items are idle, since the others wait
// meanwhile: in lockstep, and after it.
#define LOCKSTEP_MIN_IDLE 16
#define MIN_IDLE (EXACT || (TURBID && BODIES) ? 2 : 4)

// Each work-item runs for `budget` iterations, finishes the steps that are under way, and queues
// its photons. A photon is also queued after each of its first `lockstep_steps`, to keep pace with
// its neighbours. `weight_sums` gets the weight that materials have absorbed, and that gained at
// Russian roulette. `by_material` has `copies` sums for each material.
kernel void propagate(global PhotonRecord *restrict photons, QUEUE_INPUT(QueuedPhoton, pending),
                      QUEUE_OUTPUT(QueuedPhoton, unfinished), WORLD_PARAMETERS, DISTANCE_PARAMETERS,
                      const uint max_steps, const uint lockstep_steps, const float max_time,
                      const float roulette, global ulong *restrict weight_sums, SCORE_PARAMETERS,
                      global ulong *restrict by_material, const uint copies, READOUT_PARAMETERS,
                      const ulong budget) {
    const World world = WORLD;
    const uint waiting = QUEUE_LENGTH(pending);
    if (waiting == 0) return;
    Tallies tallies = {max_time, roulette, {paths, losses, narrow, grid}, by_material, copies,
                       READOUTS};

    HeldPhoton own = {.retry = FIRST_TRY, .stage = NO_PHOTON};
    local HeldPhoton slots[POOLED ? GROUP : 1];
    local uchar offered[POOLED ? GROUP : 1];
    const uint first_slot = get_local_id(0) - lane();
    const Pool pool = {slots + first_slot, offered + first_slot};
    if (POOLED) empty_pool(&pool);

    int iterations_left = (int)budget;
    bool takes_more = true;
    // The loop has a single back edge and no exit in its body, so a warp stays converged. NVIDIA's
    // compiler sees that only if the condition has no short circuit.
    while (any_has_work(takes_more | own.stage != NO_PHOTON | (POOLED && pooled_stage(&pool)))) {
        const bool is_idle = own.stage == NO_PHOTON;
        const int min_idle =
            lockstep_steps > 0 && own.entry.steps <= lockstep_steps ? LOCKSTEP_MIN_IDLE : MIN_IDLE;
        if (count_in_warp(is_idle) >= min_idle && is_idle && takes_more) {
            const uint next = QUEUE_TAKE(pending);
            takes_more = next < waiting;
            if (takes_more) {
                own.entry = pending[next];
                own.retry = FIRST_TRY;
                if (load_queued(&world, scene, photons + own.entry.photon, &own.photon, &own.bin) &&
                    own.entry.steps < max_steps)
                    own.stage = first_stage(&world, &own.photon);
            }
        }
        sync_warp();
        if (TURBID)
            stay_in_bulk(&world, distances, distance_grid, &pool, &own, max_steps, &iterations_left,
                         &tallies);
        if (NAVIGATION_LOOP)
            keep_navigating(&world, distances, distance_grid, photons, &own, max_steps,
                            &iterations_left, &tallies);
        if (--iterations_left <= 0) takes_more = false;
        if (POOLED) {
            const Stage pooled = pooled_stage(&pool);
            trade(&pool, &own, own.stage != NEEDS_RAY,
                  pooled == NEEDS_RAY || (pooled == NO_PHOTON && takes_more));
        }
        bool is_between_steps = own.stage != NO_PHOTON;
        tallies.photon = own.entry.photon;
        if (own.stage == NEEDS_RAY & (!TURBID || own.entry.steps < max_steps)) {
            const Outcome outcome =
                fly(&world, distances, distance_grid, photons + own.entry.photon, &own.photon,
                    &own.bin, &own.retry, NAVIGATION_LOOP ? BY_TRACE : BY_NAVIGATION | BY_TRACE,
                    &tallies);
            is_between_steps = outcome != UNFINISHED;
            own.stage = is_between_steps ? first_stage(&world, &own.photon) : NEEDS_RAY;
            own.entry.steps += outcome == STEP_ENDED;
        }
        if (is_between_steps) {
            own.retry = FIRST_TRY;
            const bool goes_on = !(own.photon.history & ENDED) && own.entry.steps < max_steps;
            if (!(goes_on && iterations_left > 0 && (TURBID || own.entry.steps > lockstep_steps))) {
                own.stage = NO_PHOTON;
                note_wavelength(&tallies, &own.photon);
                score_ending(&tallies.readouts, &tallies.scorer, &own.photon);
                photons[own.entry.photon] = pack(&own.photon, world.geometry.origin, scene);
                if (goes_on) QUEUE_PUSH(unfinished, own.entry);
            }
        }
    }
    add_queued(&tallies.scorer);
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
