// Applies the boundary conditions, with a work-item for each cut link.
//
// Before a sweep, `gather_links` computes the population that enters along each link, and
// `scatter_links` stores it where the cell will read it. The sweep therefore needs to know of no
// boundary.
//
// Expects:
//   D: the number of dimensions
//   own_population: from the storage scheme's `access.cl`
//   store_incoming: from the storage scheme's `incoming.cl`
//   FOR_TERMS: applies a macro to the number, function and `uses_other_cell` of each term in use
//   UNSTEADY_CASES: a `case` that sets `state` for each boundary that depends on time

#include "lattice/boundary/link.cl"

#define IS_SHIFTED(number, function, uses_other_cell) || (uses_other_cell && link->term == number)
#define APPLY_TERM(number, function, uses_other_cell) \
    if (link.term == number) incoming = function(&p, &link, &weights, incoming);

// Populations meet a boundary halfway through the step. A term that uses the other cell takes the
// boundary's state in front of that cell.
INLINE real prescribed_part(const Link *link, const LinkWeights *weights, const int3 offset,
                            const ulong step, global const real *number) {
    const int3 c = velocity_of(link->direction);
    const int3 aside = false FOR_TERMS(IS_SHIFTED) ? offset : (int3)0;
    const int3 cell = cell_of(link) + aside, inward = c + aside;
    const real x = cell.x + REAL(0.5) - weights->fraction * inward.x;
    const real y = cell.y + REAL(0.5) - weights->fraction * inward.y;
    const real z = D == 3 ? cell.z + REAL(0.5) - weights->fraction * inward.z : 0;
    const real t = step + REAL(0.5);
    real4 state;  // a velocity, and the excess density or the scalar
    switch (link->boundary) {
        UNSTEADY_CASES
        default: return weights->prescribed;
    }
    return weights->prescribed * (3 * (c.x * state.x + c.y * state.y + c.z * state.z) + state.w);
}

// At `start_step` the fluid has just been set. With `measuring`, every outgoing population is read.
kernel void gather_links(POPULATION_PARAMETERS, global const Link *restrict links, const uint count,
                         global LinkPopulations *restrict populations,
                         global const LinkWeights *restrict all_weights,
                         global const real *restrict number, const ulong start_step,
                         const uint measuring) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const Link link = links[get_global_id(0)];
    const LinkWeights weights = all_weights[get_global_id(0)];
    const int3 cell = cell_of(&link);
    const int3 offset = offset_of(&link);

    const bool needs_outgoing = weights.outgoing != 0 || link.group != 0 || measuring;
    const real outgoing = needs_outgoing ? own_population(&p, cell, opposite(link.direction)) : 0;
    real incoming =
        fma(weights.outgoing, outgoing, prescribed_part(&link, &weights, offset, step, number));
    if (weights.other != 0) {
        const real other = own_population(&p, neighbour(p.grid, cell, offset), link.other);
        incoming = fma(weights.other, other, incoming);
    }
    FOR_TERMS(APPLY_TERM)
    // The lattice conserves a staggered momentum, which alternates from cell to cell and from step
    // to step, so nothing damps it. Applying half of an impulsive start leaves it unexcited.
    if (step == start_step) incoming = (incoming + own_population(&p, cell, link.direction)) / 2;
    const LinkPopulations found = {incoming, outgoing};
    populations[get_global_id(0)] = found;
}

kernel void scatter_links(POPULATION_PARAMETERS, global const Link *restrict links,
                          const uint count, global const LinkPopulations *restrict populations,
                          global const LinkGroup *restrict groups,
                          global const uint *restrict slots, global real *restrict link_buffer,
                          const uint closed) {
    if (get_global_id(0) >= count) return;
    const Link link = links[get_global_id(0)];
    const real incoming = incoming_along(&link, populations[get_global_id(0)], groups);
    const Populations p = POPULATIONS(step & 1);
    store_incoming(&p, cell_of(&link), link.direction, incoming, slots + get_global_id(0),
                   link_buffer, closed);
}
