// Photon transport. A step is one flight and what ends it. Work-items are persistent: each takes a
// photon from the queue, steps it in registers, and takes the next, so that none idles.
//
// No photon leaks, because each ray starts where its side of every triangle is beyond doubt:
//   - a photon leaves a surface from a point clear of it and of its folds (depart.cl);
//   - it does not scatter within rounding of a triangle, but flies on;
//   - if rounding could have swapped two faces, its ray is turned by a hair and traced again.

#include <schlieren/queue.cl>

typedef struct {
    uint photon;
    uint steps;  // taken in this call of propagate
} Ticket;

// A flight that has to be traced again.
typedef struct {
    float cleared;  // the distance already flown without an interaction
    uint nudges;
    uint extensions;
    uint legs;
} Retry;

// Faces that stay ambiguous through this many doublings of the nudge coincide.
#define MOST_NUDGES 10
#define MOST_EXTENSIONS 4096
// Bounds the time of a launch that has few photons, each with a long life.
#define MOST_STEPS_PER_LAUNCH 2048
// So many legs count as a step, so that a ray that is bent for ever still ends.
#define MOST_LEGS 64
#define GOLDEN_TURN 0.381966f

// What is asked of a run beside the photons' fates, and a work-item's share of the answers.
typedef struct {
    float max_time;
    float roulette;  // the weight below which a photon plays
    ulong absorbed;  // of the weights, by materials
    ulong won;       // at the roulette
    Scorer scorer;
} Books;

INLINE bool goes_on(const uint event) { return event != BULK_ABSORBED; }

// Russian roulette: the photon takes this weight or ends, so that on average nothing changes.
// Returns the weight that it has won.
INLINE ulong gamble(const ulong seed, Photon *p, const float prize) {
    const float stake = p->weight;
    if (uniform_from(next_bits(p, seed).x) * prize < stake) p->weight = prize;
    else p->history = (p->history & ~DETECTED) | ROULETTE;
    return fixed(p->weight, WEIGHT_ONE) - fixed(stake, WEIGHT_ONE);
}

// Takes a photon some way along a leg, but for its position. False if its time runs out on the way,
// and then `distance` is how far it got.
INLINE bool travel(Photon *p, const Leg *leg, float *distance, const float chance, Books *books) {
    const Medium *m = &leg->medium;
    const float time_left = fmax(books->max_time - p->time, 0.0f);
    const bool in_time = !TIME_LIMIT || *distance * m->slowness <= time_left;
    if (!in_time) *distance = fmin(*distance, time_left / m->slowness);
    if (SCORING)
        score_flight(&books->scorer, p, leg->direction, *distance, m->slowness, m->absorption,
                     leg->fading, chance);
    if (!(*distance < NEVER)) return true;
    p->time = fma(*distance, m->slowness, p->time);
    if (WEIGHTS) {
        const float depth = leg->fading * *distance;
        const float left = depth > THIN
                               ? p->weight * exp(-depth)
                               : fma(-p->weight * depth, thin_transmission(depth), p->weight);
        books->absorbed += fixed(p->weight - left, WEIGHT_ONE);
        p->weight = left;
    }
    return in_time;
}

// Rounding may have swapped two faces. False once no nudge has helped.
INLINE bool nudge(const World *w, Photon *p, const Hit *hit, const uint4 bits, Retry *retry) {
    if (++retry->nudges > MOST_NUDGES) {
        p->history |= ABORTED;
        p->solid = w->geometry.instances[hit->instance].solid;
        return false;
    }
    const float angle =
        fmin(ROUNDING * (1 + w->geometry.extent / hit->distance) * (1 << retry->nudges), 0.1f);
    const float3 sideways =
        around(p->direction, uniform_left_over(bits) + GOLDEN_TURN * retry->nudges);
    turn(p, along(p->direction, angle, sideways), p->polarization);
    return true;
}

INLINE void interact(const World *w, Photon *p, Colour *colour, const Leg *leg, const float index,
                     const uint4 bits) {
    if (DOMAIN && leg->event == AT_WALL) {
        const int beyond = p->medium == SURROUNDING ? w->domain.medium : SURROUNDING;
        const float ratio = index / index_in(w, beyond, *colour, p->position);
        // A bent ray may have turned along the wall by now.
        const bool faces = inner(p->direction, leg->normal) < 0;
        if (faces && ratio != 1 && meet_interface(p, leg->normal, ratio, bits)) {
            p->history |= SPECULAR;
        } else if (faces) {
            p->medium = beyond;
        }
        return;
    }
    p->history |= leg->event & ~ONWARD;
    if (SCATTERING && leg->event == RAYLEIGH) scatter_rayleigh(p, bits);
    if (PHASE && leg->event == SCATTERED) scatter_by_phase(w, p, bits);
    if (REEMISSION && leg->event == REEMITTED) reemit(w, p, p->medium, colour);
}

// Traces one ray. True if that completes a step, and false if the flight goes on or is tried again.
INLINE bool fly(const World *w, Photon *p, Colour *colour, Optics *optics, Retry *retry,
                Books *books) {
    const uint4 bits = random_bits(p, w->seed);
    const bool located = p->medium != NONE;
    Leg leg = {.direction = p->direction, .reach = INFINITY, .event = BULK_ABSORBED};
    if (located) {
        // Worth the registers only where a photon takes many steps in one material.
        if (!PHASE || REEMISSION || optics->of != p->medium)
            *optics = optics_of(w, p->medium, *colour);
        leg = plan_leg(w, p, *optics, bits, retry->cleared);
    }
    const float sight = DOMAIN && leg.event == AT_WALL ? leg.reach + leg.beyond : leg.reach;
    Hit hit = {sight, -1, -1, sight, INFINITY, INFINITY, false};
    if (BODIES) hit = trace(&w->geometry, p->position, leg.direction, sight, goes_on(leg.event));

    Face face;
    const bool shared = TOUCHING && find_shared(w, p->position, leg.direction, &hit, &face);
    if (!shared && is_ambiguous(&hit)) return !nudge(w, p, &hit, bits, retry);
    if (!located) {
        p->medium = ambient(&w->domain, shared ? face.before : medium_before(w, &hit),
                            along(p->position, w->domain.margin / 2, p->direction));
        if (VOLUMES || PHASE) return false;
        leg = plan_leg(w, p, optics_of(w, p->medium, *colour), bits, 0);
        // The same bits give the same path again, and then its end is looked at.
        if (goes_on(leg.event) && leg.reach <= hit.distance) return false;
    }

    p->draws++;
    const bool meets = hit.triangle >= 0 && (located || hit.distance < leg.reach);
    const bool escapes = !meets && !(leg.reach < NEVER);
    if (!meets && !escapes && hit.crowded) {
        retry->cleared = located ? sight : leg.reach;
        if (++retry->extensions <= MOST_EXTENSIONS) return false;
        p->history |= ABORTED;
        return true;
    }
    float distance = meets ? hit.distance : leg.reach;
    const float start = p->time;
    // These bits decide only what comes after the flight.
    const bool in_time = travel(p, &leg, &distance, uniform_from(bits.z), books);
    if (escapes) {
        p->time = start;
        p->history |= ESCAPED;
        return true;
    }
    if (meets && !shared) face = face_of(w, p->position, leg.direction, &hit);
    p->position = along(p->position, distance, leg.direction);
    const float index = leg.medium.index + bend(w, p, &leg, distance);
    if (!in_time) {
        p->history |= TIMED_OUT;
        return true;
    }
    if (meets) {
        if (BENDING && inner(p->direction, face.normal) >= 0)
            turn(p, leg.direction, p->polarization);
        meet_surface(w, p, colour, index, &face, bits);
    } else {
        interact(w, p, colour, &leg, index, bits);
    }
    // A photon is detected whole or not at all, so that hits need no weights.
    const bool detected = p->history & DETECTED;
    if (WEIGHTS && (detected || (!(p->history & ENDED) && p->weight < books->roulette))) {
        books->won += gamble(w->seed, p, detected ? 1 : fmin(10 * books->roulette, 1.0f));
    }
    if (!(VOLUMES || WEIGHTS) || meets || leg.event != ONWARD || p->history & ENDED) return true;
    *retry = (Retry){.legs = retry->legs + 1};
    return retry->legs == MOST_LEGS;
}

// False if it has ended, or ends now because no table has its wavelength.
INLINE bool take_up(const World *w, const int scene, global PhotonRecord *record, Photon *p,
                    Colour *colour) {
    *p = unpack(*record, w->geometry.origin, scene);
    if (p->history & ENDED) return false;
    const bool known = p->wavelength >= w->knots[0] && p->wavelength <= w->knots[w->intervals];
    if (known) *colour = colour_of(w->knots, w->intervals, p->wavelength);
    else record->direction_history.w = as_float(p->history | ABORTED);
    return known;
}

kernel void queue_photons(const uint count, QUEUE_OUTPUT(Ticket, tickets)) {
    const Ticket ticket = {get_global_id(0), 0};
    if (ticket.photon < count) tickets[ticket.photon] = ticket;
    if (ticket.photon == 0) tickets_cursor->length = count;
}

// A launch takes about `budget` steps in all, and queues the photons that need more. A warp takes
// new ones once `fewest` of its work-items are idle, since the rest have to wait for that. The
// `ledger` has the weight that materials have absorbed, and that won at the roulette.
kernel void propagate(global PhotonRecord *restrict photons, QUEUE_INPUT(Ticket, tickets),
                      QUEUE_OUTPUT(Ticket, unfinished), WORLD_PARAMETERS, const uint max_steps,
                      const uint budget, const int fewest, const float max_time, const float roulette,
                      global ulong *restrict ledger, SCORE_PARAMETERS) {
    const World world = WORLD;
    const uint waiting = QUEUE_LENGTH(tickets);
    if (waiting == 0) return;
    const uint share = clamp(budget / waiting, 1u, (uint)MOST_STEPS_PER_LAUNCH);
    const Retry fresh = {0, 0, 0, 0};
    Books books = {max_time, roulette, 0, 0, {paths, losses, score, 0, 0, 0}};

    Ticket ticket;
    Photon photon;
    Colour colour;
    Optics optics;
    Retry retry = fresh;
    uint steps_left = 0;
    bool has_more = true;
    // With one way round the loop and none out of its middle, a warp stays together.
    while (count_in_warp(has_more || steps_left > 0) > 0) {
        if (count_in_warp(steps_left == 0) >= fewest && steps_left == 0 && has_more) {
            const uint next = QUEUE_TAKE(tickets);
            has_more = next < waiting;
            if (has_more) {
                ticket = tickets[next];
                optics.of = NONE;
                const bool lives = take_up(&world, scene, photons + ticket.photon, &photon, &colour);
                steps_left = lives ? min(share, max_steps - ticket.steps) : 0;
            }
        }
        rejoin_warp();
        if (steps_left > 0 && fly(&world, &photon, &colour, &optics, &retry, &books)) {
            retry = fresh;
            ticket.steps++;
            steps_left = photon.history & ENDED ? 0 : steps_left - 1;
            if (steps_left == 0) {
                photons[ticket.photon] = pack(&photon, world.geometry.origin, scene);
                if (!(photon.history & ENDED) && ticket.steps < max_steps) {
                    QUEUE_PUSH(unfinished, ticket);
                }
            }
        }
    }
    if (SCORING) flush(&books.scorer, books.scorer.pending);
    if (WEIGHTS) add_to(ledger, books.absorbed);
    if (WEIGHTS) add_to(ledger + 1, books.won);
}

// Without WEIGHTS, a detected photon that came with a weight plays for a whole one here, so that
// `propagate` costs other photons nothing. Its place keeps its bits.
kernel void gamble_hits(global PhotonRecord *restrict photons, const uint count, const ulong seed,
                        global ulong *restrict ledger) {
    if (get_global_id(0) >= count) return;
    global PhotonRecord *record = photons + get_global_id(0);
    Photon p = unpack(*record, (float3)0, NONE);
    if (!(p.history & DETECTED && p.weight < 1)) return;
    add_to(ledger + 1, gamble(seed, &p, 1));
    const PhotonRecord played = pack(&p, (float3)0, NONE);
    record->direction_history = played.direction_history;
    record->polarization_draws = played.polarization_draws;
    record->name = played.name;
}
