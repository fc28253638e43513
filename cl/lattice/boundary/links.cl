// Applies the boundary conditions, with a work-item for each cut link.
//
// Before a sweep, `gather_links` computes the population that enters along each link, and stores it
// where the cell will read it. The sweep therefore needs to know of no boundary. A population that
// is still to be corrected, or whose place another link reads, waits for `scatter_links`, or for
// the sweep to pull it (`pull.cl`).
//
// Expects:
//   D: the number of dimensions
//   own_population: from the storage scheme's `access.cl`
//   store_incoming: from the storage scheme's `incoming.cl`
//   LINK_BUFFER: 1 if the storage scheme has a link buffer
//   FUSED_CORRECTION: 1 if the first group of links is corrected as they are gathered
//   GroupSum, correct_first_group: from `fused_correction.cl`, if so
//   WALL_SLIP: 1 if some links belong to a modelled wall
//   with_wall_slip, SlipLink, WallState: from `wall_slip.cl`, if so
//   FOR_TERMS: applies a macro to the number, function and `is_extrapolated` of each term in use
//   UNSTEADY_CASES: a `case` that sets `state` for each boundary that depends on time or on `solid`
//   CONDUCTING: 1 if some links meet a conducting solid

#include "lattice/boundary/link.cl"
#include "lattice/boundary/scalar_link.cl"
#include "lattice/model/table.cl"

#define IS_SHIFTED(number, function, is_extrapolated) || (is_extrapolated && link->term == number)
#define APPLY_TERM(n, function, is_extrapolated) \
    if (link->term == n) incoming = function(p, link, weights, number + 3 * link->boundary, incoming);

// Populations meet a boundary halfway through the step. A term that extrapolates another cell takes the
// boundary's state in front of that cell.
INLINE real prescribed_part(const Link *link, const LinkWeights *weights, const ulong step,
                            global const real *number, const real solid) {
    const int3 c = velocity_of(link->direction);
    const int3 aside = false FOR_TERMS(IS_SHIFTED) ? offset_of(link) : (int3)0;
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

// The links, and where their incoming populations wait.
#define LINK_PARAMETERS \
    global const Link *restrict links, const uint count, global LinkPopulations *restrict populations
#define WEIGHT_PARAMETERS global const LinkWeights *restrict all_weights, global const real *restrict number

// With `is_listed`, a launch takes the `count` links in `listed`, and else the first ones.
#define LIST_PARAMETERS , global const uint *restrict listed, const uint is_listed
#define LISTED_LINK (is_listed ? listed[get_global_id(0)] : get_global_id(0))

// A launch costs more with each buffer, so only a scheme that has a link buffer passes these.
#if LINK_BUFFER
#define STORE_PARAMETERS \
    , global const uint *restrict slots, global real *restrict link_buffer, const uint closed
#define STORE(n) slots[n], link_buffer, closed
#define GATHER_PARAMETERS STORE_PARAMETERS LIST_PARAMETERS
#define GATHERED_LINK LISTED_LINK
#else
#define STORE_PARAMETERS
#define STORE(n) 0, 0, 0
#define GATHER_PARAMETERS
#define GATHERED_LINK get_global_id(0)
#endif

#if WALL_SLIP
// The links from `first_slip` on have an entry in `slip_links`, up to their count.
#define SLIP_PARAMETERS                                                             \
    , global const SlipLink *restrict slip_links, const uint first_slip, const uint slip_count, \
        global const WallState *restrict states
#else
#define SLIP_PARAMETERS
#endif

#if FUSED_CORRECTION
#define GROUP_PARAMETER global LinkGroup *groups
#else
#define GROUP_PARAMETER global const LinkGroup *restrict groups
#endif

#if CONDUCTING
#define CONTACT_PARAMETERS , SOLID_PARAMETERS
#define CONTACT(n) SOLID_AT(n)
#else
#define CONTACT_PARAMETERS
#define CONTACT(n) 0
#endif

// The population that enters along a link, and with `needs_outgoing` the one that leaves.
INLINE LinkPopulations gather_link(const Populations *p, const Link *link, const LinkWeights *weights,
                                   global const real *number, const real prescribed,
                                   const bool needs_outgoing) {
    const int3 cell = cell_of(link);
    const bool reads = needs_outgoing || weights->outgoing != 0;
    const real outgoing = reads ? own_population(p, cell, opposite(link->direction)) : 0;
    real incoming = fma(weights->outgoing, outgoing, prescribed);
    if (weights->other != 0) {
        const real other = own_population(p, neighbour(p->grid, cell, offset_of(link)), link->other);
        incoming = fma(weights->other, other, incoming);
    }
    FOR_TERMS(APPLY_TERM)
    return (LinkPopulations){incoming, outgoing};
}

// At `start_step` the fluid has just been set. With `measuring`, both populations of every link are kept.
// With `defers_all`, no population is stored. The first `corrected` links are corrected here too.
kernel void gather_links(POPULATION_PARAMETERS, LINK_PARAMETERS, GROUP_PARAMETER GATHER_PARAMETERS,
                         WEIGHT_PARAMETERS, const ulong start_step, const uint measuring,
                         const uint defers_all, const uint corrected SLIP_PARAMETERS CONTACT_PARAMETERS) {
    LinkPopulations found = {0, 0};
    int direction = 0;
    if (get_global_id(0) < count) {
        const uint n = GATHERED_LINK;
        const Populations p = POPULATIONS(step & 1);
        const Link link = links[n];
        const LinkWeights weights = all_weights[n];
        const real prescribed = prescribed_part(&link, &weights, step, number, CONTACT(n));
        found = gather_link(&p, &link, &weights, number, prescribed, link.group != 0 || measuring);
        direction = link.direction;
        // The lattice conserves a staggered momentum, which alternates from cell to cell and from step
        // to step, so nothing damps it. Applying half of an impulsive start leaves it unexcited.
        if (step == start_step && !(link.offset & AT_OUTLET)) {
            found.incoming = (found.incoming + own_population(&p, cell_of(&link), direction)) / 2;
        }
#if WALL_SLIP
        if (n - first_slip < slip_count) {
            found.incoming = with_wall_slip(&link, slip_links[n - first_slip], states, found, prescribed,
                                            step == start_step);
        }
#endif
        const bool is_deferred = defers_all || link.offset & DEFERRED;
        if (is_deferred || measuring) populations[n] = found;
        if (!is_deferred) {
            store_incoming(&p, cell_of(&link), direction, incoming_along(&link, found, groups), STORE(n));
        }
    }
#if FUSED_CORRECTION
    local GroupSum sum;
    correct_first_group(groups, corrected, direction, found, &sum);
#endif
}

kernel void scatter_links(POPULATION_PARAMETERS, LINK_PARAMETERS,
                          global const LinkGroup *restrict groups STORE_PARAMETERS LIST_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const uint n = LISTED_LINK;
    const Link link = links[n];
    const real incoming = incoming_along(&link, populations[n], groups);
    const Populations p = POPULATIONS(step & 1);
    store_incoming(&p, cell_of(&link), link.direction, incoming, STORE(n));
}
