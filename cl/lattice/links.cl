// Boundaries, a work-item for each link that one cuts.
//
// Before a step, `gather_links` works out what arrives along each link, and `scatter_links` puts it
// where the cell will look for it. The sweep then needs to know of no boundary. What arrives is a
// weighted sum of what the cell sent down the link, one other population, what the boundary gives,
// and at some links a further term; `src/lattice/links.rs` has the weights and the terms.

#define TERM_DENSITY 1
#define TERM_OWN 2
#define TERM_INLET 3

typedef struct {
    uint cell[3];
    uint boundary;
    uint pool;
    uchar direction;  // of the population that arrives
    uchar other;      // the direction of the other population
    uchar offset;     // and the way to its cell, in base 3
    uchar term;
} Link;

typedef struct {
    real sent;
    real other;
    real given;     // the boundary's whole part if it is steady, and the factor of that if not
    real fraction;  // of the link that lies in the fluid
} Weights;

typedef struct {
    real arriving;
    real sent;
} Traffic;

// Links that share one further term, their direction's weight times `offset`. See exchange.cl.
typedef struct {
    uint gained[2];
    long calm;
    float offset;
    float weight;
    float rate;
    uint started;
} Pool;

INLINE int3 cell_of(const Link *link) { return convert_int3(vload3(0, link->cell)); }

INLINE int3 offset_of(const Link *link) {
    return (int3)(link->offset % 3, link->offset / 3 % 3, link->offset / 9) - 1;
}

INLINE int3 velocity_of(const int i) {
    return (int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
}

INLINE real arriving_along(const Link *link, const Traffic traffic, global const Pool *pools) {
    return fma(WEIGHT[link->direction], (real)pools[link->pool].offset, traffic.arriving);
}

// Populations meet a boundary halfway through the step.
INLINE real given_by(const Link *link, const Weights *weights, const int3 offset, const ulong step,
                     global const real *number) {
    const int3 c = velocity_of(link->direction);
    const int3 aside = link->term == TERM_DENSITY ? offset : (int3)0;
    const int3 cell = cell_of(link) + aside, inward = c + aside;
    const real x = cell.x + REAL(0.5) - weights->fraction * inward.x;
    const real y = cell.y + REAL(0.5) - weights->fraction * inward.y;
    const real z = D == 3 ? cell.z + REAL(0.5) - weights->fraction * inward.z : 0;
    const real t = step + REAL(0.5);
    real4 state;  // a velocity, and the excess density or the scalar
    switch (link->boundary) {
        UNSTEADY_CASES
        default: return weights->given;
    }
    return weights->given * (3 * (c.x * state.x + c.y * state.y + c.z * state.z) + state.w);
}

kernel void gather_links(POPULATION_PARAMETERS, global const Link *restrict links, const uint count,
                         global Traffic *restrict traffic, global const Weights *restrict all,
                         global const real *restrict number, const ulong sudden_step,
                         const uint measuring) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const Link link = links[get_global_id(0)];
    const Weights weights = all[get_global_id(0)];
    const int3 cell = cell_of(&link);
    const int3 offset = offset_of(&link);

    const bool counts = weights.sent != 0 || link.pool != 0 || measuring;
    const real sent = counts ? own_population(&p, cell, opposite(link.direction)) : 0;
    real arriving = fma(weights.sent, sent, given_by(&link, &weights, offset, step, number));
    if (weights.other != 0) {
        const real other = own_population(&p, neighbour(grid, cell, offset), link.other);
        arriving = fma(weights.other, other, arriving);
    }
    if (link.term == TERM_DENSITY) {
        const real excess = own_moments(&p, neighbour(grid, cell, offset)).excess;
        arriving = fma(-2 * WEIGHT[link.direction], excess, arriving);
    }
#if OWN_TERMS
    if (link.term >= TERM_OWN) {
        real own = own_population(&p, cell, link.direction);
        if (link.term == TERM_INLET) {
            const Moments m = own_moments(&p, cell);
            own = fma(-6 * WEIGHT[link.direction], along(link.direction, m.u), own);
        }
        arriving = fma(1 - weights.sent - weights.other, own, arriving);
    }
#endif
    // The lattice conserves a momentum that alternates from cell to cell and from step to step, so
    // nothing damps it. Applying half of a sudden start leaves it unexcited.
    if (step == sudden_step) arriving = (arriving + own_population(&p, cell, link.direction)) / 2;
    const Traffic found = {arriving, sent};
    traffic[get_global_id(0)] = found;
}

// Moments have no place for a population. There the link of a listed cell has a slot among the
// `arrivals`, and any other comes from the shell.
kernel void scatter_links(POPULATION_PARAMETERS, global const Link *restrict links,
                          const uint count, global const Traffic *restrict traffic,
                          global const Pool *restrict pools, global const uint *restrict slots,
                          global real *restrict arrivals, const uint closed) {
    if (get_global_id(0) >= count) return;
    const Link link = links[get_global_id(0)];
    const real arriving = arriving_along(&link, traffic[get_global_id(0)], pools);
    const Populations p = POPULATIONS(step & 1);
#if MOMENTS
    const uint slot = slots[get_global_id(0)];
    if (slot != UINT_MAX) {
        arrivals[slot] = decode(encode(arriving));
        return;
    }
    int axis;
    const INDEX at = origin_of(grid, closed, cell_of(&link) - velocity_of(link.direction), &axis);
    any_plane(&p, shell_plane(link.direction, axis))[at] = encode(arriving);
#else
    replace_in(&p, choose_plane(&p, link.direction), cell_of(&link), link.direction, 1, arriving);
#endif
}
