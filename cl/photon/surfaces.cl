// What a photon does at a face.

#define MOST_FACETS 1000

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

// The photon has been moved up to the face.
INLINE void meet_surface(const World *w, Photon *p, Colour *colour, const float index,
                         const Face *face, const uint4 bits) {
    p->triangle = face->triangle;
    p->solid = face->solid;
    const float3 normal = face->normal;
    const float8 odds = odds_at(w, face->surface, *colour, -inner(p->direction, normal));
    const float draw = uniform_from(bits.y);
    float side = 1;
    const int beyond =
        ambient(&w->domain, face->beyond, along(p->position, -w->domain.margin / 2, normal));
    const bool in_domain = DOMAIN && p->medium == w->domain.medium;
    if ((in_domain ? SURROUNDING : p->medium) != face->before) {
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
        const float ratio = draw < odds.s3 ? 0 : index / index_in(w, beyond, *colour, p->position);
        const float roughness =
            ROUGHNESS && face->surface != NONE ? w->traits[face->surface].roughness : 0;
        if (ratio != 1 && meet_rough(w, p, normal, ratio, roughness, bits)) {
            p->history |= SPECULAR;
        } else {
            side = -1;
        }
    }
    if (side < 0) p->medium = beyond;
    p->position = leave(w, face, side);
}
