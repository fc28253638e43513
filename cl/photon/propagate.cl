// Photon transport. A step is one flight and what ends it. Work-items are persistent: each takes a
// photon from the queue, steps it in registers, and takes the next, so that none idles.
//
// No photon leaks, because each ray starts where its side of every triangle is beyond doubt:
//   - a photon leaves a surface from a point clear of it and of its folds (depart.cl);
//   - it does not scatter within rounding of a triangle, but flies on;
//   - if rounding could have swapped two faces, its ray is turned by a hair and traced again.

// What lies on either side of one part of one solid. Each is an index into the tables.
typedef struct {
    int inside;
    int outside;
    int surface;
    int unused;
} Sides;

typedef struct {
    uint photon;
    uint steps;  // taken in this call of propagate
} Ticket;

typedef struct {
    Geometry geometry;
    global const Facet *facets;
    global const Sides *sides;
    global const float8 *tables;
    uint intervals;
    ulong seed;
} World;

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
#define GOLDEN_TURN 0.381966f

INLINE Sides sides_of(const World *w, const Hit *hit) {
    const uint first = w->geometry.instances[hit->instance].first_side;
    return w->sides[first + w->facets[hit->triangle].part];
}

INLINE Medium medium_at(const World *w, const int medium, const Colour colour) {
    return medium_of(look_up(w->tables, w->intervals, medium, colour));
}

// A photon that has only just been made is in whatever faces it on the first triangle ahead.
INLINE int medium_before(const World *w, const Hit *hit) {
    if (hit->triangle < 0) return SURROUNDING;
    const Sides sides = sides_of(w, hit);
    return hit->entering < hit->leaving ? sides.outside : sides.inside;
}

// The distance to the next interaction in the bulk, and whether that is a scattering.
INLINE float free_path(const Medium *m, const uint4 bits, bool *scatters) {
    const float extinction = m->absorption + m->scattering;
    *scatters = SCATTERING && uniform_from(bits.y) * extinction < m->scattering;
    return extinction > 0 ? exponential_from(bits.x) / extinction : INFINITY;
}

INLINE void meet_surface(const World *w, Photon *p, const Colour colour, const float index,
                         const Hit *hit, const uint4 bits) {
    const Instance solid = w->geometry.instances[hit->instance];
    const Triangle triangle = w->geometry.triangles[hit->triangle];
    const Facet facet = w->facets[hit->triangle];
    const Sides sides = w->sides[solid.first_side + facet.part];
    const bool front = hit->entering < hit->leaving;
    const float3 point = landing(&solid, &triangle, p->position, p->direction, hit->distance);
    const float facing = front ? 1 : -1;
    const float3 normal = facing * out_of_body(&solid, normal_of(&triangle));
    p->triangle = facet.number;
    p->solid = solid.solid;

    // The running sums of the chances to detect, absorb, and reflect diffusely and specularly.
    const float4 odds =
        sides.surface == NONE ? (float4)0 : look_up(w->tables, w->intervals, sides.surface, colour);
    const float draw = uniform_from(bits.y);
    float side = facing;
    if (p->medium != (front ? sides.outside : sides.inside)) {
        p->history |= ABORTED;
        side = 0;
    } else if (draw < odds.y) {
        p->history |= draw < odds.x ? DETECTED : SURFACE_ABSORBED;
        side = 0;
    } else if (draw < odds.z) {
        reflect_diffusely(p, normal, bits);
        p->history |= DIFFUSE;
    } else if (draw < odds.w) {
        reflect_specularly(p, normal);
        p->history |= SPECULAR;
    } else {
        const int beyond = front ? sides.inside : sides.outside;
        const float other = medium_at(w, beyond, colour).index;
        if (other != index && meet_interface(p, normal, index / other, bits)) {
            p->history |= SPECULAR;
        } else {
            p->medium = beyond;
            side = -facing;
        }
    }
    p->position = departure(&solid, &triangle, facet.margin, point, side);
}

// Traces one ray. True if that completes a step, and false if the flight is to be tried again.
INLINE bool fly(const World *w, Photon *p, const Colour colour, Retry *retry) {
    const uint4 bits = random_bits(p, w->seed);
    const bool located = p->medium != NONE;
    bool scatters = false;
    float reach = INFINITY;
    if (located) {
        const Medium medium = medium_at(w, p->medium, colour);
        reach = retry->cleared + free_path(&medium, bits, &scatters);
    }
    const Hit hit = trace(&w->geometry, p->position, p->direction, reach, scatters);

    if (is_ambiguous(&hit)) {
        if (++retry->nudges > MOST_NUDGES) {
            p->history |= ABORTED;
            return true;
        }
        const float angle =
            fmin(ROUNDING * (1 + w->geometry.extent / hit.distance) * (1 << retry->nudges), 0.1f);
        const float3 sideways =
            around(p->direction, uniform_left_over(bits) + GOLDEN_TURN * retry->nudges);
        turn(p, along(p->direction, angle, sideways), p->polarization);
        return false;
    }
    if (!located) p->medium = medium_before(w, &hit);
    const Medium medium = medium_at(w, p->medium, colour);
    if (!located) {
        reach = free_path(&medium, bits, &scatters);
        // The same bits give the same path again, and then its end is looked at.
        if (scatters && reach <= hit.distance) return false;
    }

    p->draws++;
    if (hit.triangle >= 0 && hit.distance < reach) {
        p->time = fma(hit.distance, medium.slowness, p->time);
        meet_surface(w, p, colour, medium.index, &hit, bits);
    } else if (!(reach < NEVER)) {
        p->history |= ESCAPED;
    } else if (hit.crowded) {
        retry->cleared = reach;
        if (++retry->extensions <= MOST_EXTENSIONS) return false;
        p->history |= ABORTED;
    } else {
        p->time = fma(reach, medium.slowness, p->time);
        p->position = along(p->position, reach, p->direction);
        p->history |= scatters ? RAYLEIGH : BULK_ABSORBED;
        if (scatters) scatter_rayleigh(p, bits);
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
                      QUEUE_OUTPUT(Ticket, unfinished), GEOMETRY_PARAMETERS,
                      global const Facet *restrict facets, global const Sides *restrict sides,
                      OPTICS_PARAMETERS, const int scene, const ulong seed, const uint max_steps,
                      const uint budget) {
    const World world = {GEOMETRY, facets, sides, tables, intervals, seed};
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
        if (fly(&world, &photon, colour, &retry)) {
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
