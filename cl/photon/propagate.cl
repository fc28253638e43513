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
} Retry;

// Faces that stay ambiguous through this many doublings of the nudge coincide.
#define MOST_NUDGES 10
#define MOST_EXTENSIONS 4096
// Bounds the time of a launch that has few photons, each with a long life.
#define MOST_STEPS_PER_LAUNCH 2048
#define MOST_FACETS 1000
#define GOLDEN_TURN 0.381966f

// The distance to the next interaction in the bulk, and its bit of the history.
INLINE float free_path(const World *w, const Photon *p, const Colour colour, const uint4 bits,
                       uint *event) {
    const Medium m = medium_at(w, p->medium, colour);
    const float extinction = m.absorption + m.scattering, draw = uniform_from(bits.y) * extinction;
    const float revived = REEMISSION ? table_at(w, p->medium + 1, colour).x * m.absorption : 0;
    *event = SCATTERING && draw < m.scattering                  ? RAYLEIGH
             : REEMISSION && draw - m.scattering < revived ? REEMITTED
                                                           : BULK_ABSORBED;
    return extinction > 0 ? exponential_from(bits.x) / extinction : INFINITY;
}

INLINE bool goes_on(const uint event) { return event != BULK_ABSORBED; }

// The photon is taken in and given out again: anywhere, at a new wavelength and after a delay.
INLINE void reemit(const World *w, Photon *p, const int table, Colour *colour) {
    const uint4 way = next_bits(p, w->seed), values = next_bits(p, w->seed);
    p->direction = isotropic(way.x, way.y);
    p->polarization = around(p->direction, uniform_from(way.z));
    p->wavelength = draw_from(w->pool, w->traits[table].spectrum, values.xy);
    p->time += draw_from(w->pool, w->traits[table].delay, values.zw);
    p->history |= REEMITTED;
    *colour = colour_of(w->knots, w->intervals, p->wavelength);
}

// The running sums of the chances to detect, absorb, reflect diffusely and specularly, and re-emit.
INLINE float8 odds_at(const World *w, const int surface, const Colour colour, const float cosine) {
    if (surface == NONE) return 0;
    int table = surface;
    float share = 0;
#if ANGLES
    global const float *angles = w->pool + w->traits[surface].angles;
    const float angle = acos(fmin(cosine, 1.0f));
    for (int n = 1; n < w->traits[surface].angle_count && angle > angles[n - 1]; n++) {
        table = surface + 2 * (n - 1);
        share = fmin((angle - angles[n - 1]) / (angles[n] - angles[n - 1]), 1.0f);
    }
#endif
    float8 odds = 0;
    odds.lo = table_at(w, table, colour);
    if (REEMISSION) odds.hi = table_at(w, table + 1, colour);
    if (share == 0) return odds;
    const float8 next = (float8)(table_at(w, table + 2, colour), table_at(w, table + 3, colour));
    return fma(next - odds, share, odds);
}

// A rough surface is made of facets whose slopes are Gaussian, as in the unified model of Levin and
// Moisan, IEEE NSS 1996. A photon meets each in proportion to the area that it sees of it.
INLINE float3 facet_normal(const World *w, Photon *p, const float3 normal, const float roughness) {
    for (int tries = 0; tries < MOST_FACETS; tries++) {
        const uint4 bits = next_bits(p, w->seed);
        const float slope = roughness * sqrt(2 * exponential_from(bits.x));
        const float3 raised = along(normal, slope, around(normal, uniform_from(bits.y)));
        // No slope is steeper than 7 times the roughness.
        const float cosine = -inner(p->direction, normal);
        const float most = fma(7 * roughness, sqrt(fmax(1 - cosine * cosine, 0.0f)), cosine);
        if (uniform_from(bits.z) * most < -inner(p->direction, raised)) return unit(raised);
    }
    return normal;
}

// A mirror if `ratio` is 0, and otherwise a change of index. True if the photon is reflected.
INLINE bool meet_plane(Photon *p, const float3 normal, const float ratio, const uint4 bits) {
    if (ratio != 0) return meet_interface(p, normal, ratio, bits);
    reflect_specularly(p, normal);
    return true;
}

// A photon that a facet sends to the wrong side of the surface meets another, as it came.
INLINE bool meet_rough(const World *w, Photon *p, const float3 normal, const float ratio,
                       const float roughness, const uint4 bits) {
    for (int tries = 0; ROUGHNESS && roughness > 0 && tries < MOST_FACETS; tries++) {
        const float3 facet = facet_normal(w, p, normal, roughness);
        const uint4 own = next_bits(p, w->seed);
        Photon trial = *p;
        const bool reflected = meet_plane(&trial, facet, ratio, own);
        if (reflected == (inner(trial.direction, normal) > 0)) {
            *p = trial;
            return reflected;
        }
    }
    return meet_plane(p, normal, ratio, bits);
}

INLINE void meet_surface(const World *w, Photon *p, Colour *colour, const float index,
                         const Face *face, const uint4 bits) {
    p->triangle = face->triangle;
    p->solid = face->solid;
    const float3 normal = face->normal;
    const float8 odds = odds_at(w, face->surface, *colour, -inner(p->direction, normal));
    const float draw = uniform_from(bits.y);
    float side = 1;
    if (p->medium != face->before) {
        p->history |= ABORTED;
        side = 0;
    } else if (draw < odds.s1) {
        p->history |= draw < odds.s0 ? DETECTED : SURFACE_ABSORBED;
        side = 0;
    } else if (draw < odds.s2) {
        reflect_diffusely(p, normal, bits);
        p->history |= DIFFUSE;
    } else if (REEMISSION && draw >= odds.s3 && draw < odds.s4) {
        reemit(w, p, face->surface, colour);
        side = inner(p->direction, normal) > 0 ? 1 : -1;
    } else {
        const float ratio = draw < odds.s3 ? 0 : index / medium_at(w, face->beyond, *colour).index;
        const float roughness =
            ROUGHNESS && face->surface != NONE ? w->traits[face->surface].roughness : 0;
        if (ratio != 1 && meet_rough(w, p, normal, ratio, roughness, bits)) {
            p->history |= SPECULAR;
        } else {
            side = -1;
        }
    }
    if (side < 0) p->medium = face->beyond;
    p->position = leave(w, face, side);
}

// Traces one ray. True if that completes a step, and false if the flight is to be tried again.
INLINE bool fly(const World *w, Photon *p, Colour *colour, Retry *retry) {
    const uint4 bits = random_bits(p, w->seed);
    const bool located = p->medium != NONE;
    uint event = BULK_ABSORBED;
    float reach = INFINITY;
    if (located) reach = retry->cleared + free_path(w, p, *colour, bits, &event);
    const Hit hit = trace(&w->geometry, p->position, p->direction, reach, goes_on(event));

    Face face;
    const bool shared = TOUCHING && find_shared(w, p->position, p->direction, &hit, &face);
    if (!shared && is_ambiguous(&hit)) {
        if (++retry->nudges > MOST_NUDGES) {
            p->history |= ABORTED;
            p->solid = w->geometry.instances[hit.instance].solid;
            return true;
        }
        const float angle =
            fmin(ROUNDING * (1 + w->geometry.extent / hit.distance) * (1 << retry->nudges), 0.1f);
        const float3 sideways =
            around(p->direction, uniform_left_over(bits) + GOLDEN_TURN * retry->nudges);
        turn(p, along(p->direction, angle, sideways), p->polarization);
        return false;
    }
    if (!located) p->medium = shared ? face.before : medium_before(w, &hit);
    const Medium medium = medium_at(w, p->medium, *colour);
    if (!located) {
        reach = free_path(w, p, *colour, bits, &event);
        // The same bits give the same path again, and then its end is looked at.
        if (goes_on(event) && reach <= hit.distance) return false;
    }

    p->draws++;
    if (hit.triangle >= 0 && hit.distance < reach) {
        p->time = fma(hit.distance, medium.slowness, p->time);
        if (!shared) face = face_of(w, p->position, p->direction, &hit);
        meet_surface(w, p, colour, medium.index, &face, bits);
    } else if (!(reach < NEVER)) {
        p->history |= ESCAPED;
    } else if (hit.crowded) {
        retry->cleared = reach;
        if (++retry->extensions <= MOST_EXTENSIONS) return false;
        p->history |= ABORTED;
    } else {
        p->time = fma(reach, medium.slowness, p->time);
        p->position = along(p->position, reach, p->direction);
        p->history |= event;
        if (SCATTERING && event == RAYLEIGH) scatter_rayleigh(p, bits);
        if (REEMISSION && event == REEMITTED) reemit(w, p, p->medium, colour);
    }
    return true;
}

kernel void queue_photons(const uint count, QUEUE_OUTPUT(Ticket, tickets)) {
    const Ticket ticket = {get_global_id(0), 0};
    if (ticket.photon < count) tickets[ticket.photon] = ticket;
    if (ticket.photon == 0) tickets_cursor->length = count;
}

// A launch takes about `budget` steps in all, and queues the photons that need more.
kernel void propagate(global PhotonRecord *restrict photons, QUEUE_INPUT(Ticket, tickets),
                      QUEUE_OUTPUT(Ticket, unfinished), WORLD_PARAMETERS, const uint max_steps,
                      const uint budget) {
    const World world = WORLD;
    const uint waiting = QUEUE_LENGTH(tickets);
    if (waiting == 0) return;
    const uint share = clamp(budget / waiting, 1u, (uint)MOST_STEPS_PER_LAUNCH);
    const Retry fresh = {0, 0, 0};

    Ticket ticket;
    Photon photon;
    Colour colour;
    Retry retry = fresh;
    uint steps_left = 0;
    while (true) {
        while (steps_left == 0) {
            const uint next = QUEUE_TAKE(tickets);
            if (next >= waiting) return;
            ticket = tickets[next];
            photon = unpack(photons[ticket.photon], world.geometry.origin, scene);
            if (photon.history & ENDED) continue;
            if (photon.wavelength >= knots[0] && photon.wavelength <= knots[intervals]) {
                colour = colour_of(knots, intervals, photon.wavelength);
                steps_left = min(share, max_steps - ticket.steps);
            } else {
                photons[ticket.photon].direction_history.w = as_float(photon.history | ABORTED);
            }
        }
        if (fly(&world, &photon, &colour, &retry)) {
            retry = fresh;
            ticket.steps++;
            steps_left = photon.history & ENDED ? 0 : steps_left - 1;
        }
        if (steps_left == 0) {
            photons[ticket.photon] = pack(&photon, world.geometry.origin, scene);
            if (!(photon.history & ENDED) && ticket.steps < max_steps) {
                QUEUE_PUSH(unfinished, ticket);
            }
        }
    }
}
