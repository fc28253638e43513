// The links' part of a scalar's advective form (see `step/scalar.cl`), with a work-item for each
// link.
//
// The sweep assumes that each population was made in the velocity of the cell behind it. A
// population from a boundary is made of other populations, so its share of that velocity is
// corrected here.
//
// Expects:
//   D: the number of dimensions
//   INDEX: the integer type of a cell's index
//   FLAG_COVERED: the bit that marks a cell which a body that moves has covered

#include "lattice/boundary/links.cl"
#include "lattice/boundary/scalar_link.cl"
#include "lattice/model/diffusion.cl"
#include "lattice/model/published.cl"

INLINE real advective_correction(const Grid grid, const Link *link, const LinkWeights *weights,
                                 global const real *values, global real *const *planes) {
    const int i = link->direction, k = (i - 1) / 2;
    global const real *u = k == 0 ? planes[0] : k == 1 ? planes[1] : planes[2];
    const int3 cell = cell_of(link);
    const real behind = u[index_of(grid, neighbour(grid, cell, -velocity_of(i)))];
    const real other = u[index_of(grid, neighbour(grid, cell, offset_of(link)))];
    const real correction =
        VELOCITY[i][k] * fma(weights->outgoing, u[index_of(grid, cell)], behind) -
        VELOCITY[link->other][k] * weights->other * other;
    return correction / 2 * values[index_of(grid, cell)];
}

// What diffuses into the fluid along a link: all that enters in the advective form, less what the
// cell's own velocity carries. It is zero for a uniform scalar, and for plain bounce-back.
INLINE real diffused_along(const Grid grid, const Link *link, const LinkWeights *weights,
                           const LinkPopulations populations, const real value, const real speed,
                           global real *const *planes) {
    const int k = (link->direction - 1) / 2;
    global const real *u = k == 0 ? planes[0] : k == 1 ? planes[1] : planes[2];
    const real other = u[index_of(grid, neighbour(grid, cell_of(link), offset_of(link)))];
    const real carried = (weights->outgoing - 1) * speed - VELOCITY[link->other][k] * weights->other * other;
    return fma(value / 2, carried, populations.incoming - populations.outgoing);
}

// Above a cell Peclet number of 2, ripples travel upstream, and an inlet that held its value against
// them would take or give much of the scalar. There the value gives way to the flux that the fluid
// brings (Danckwerts' condition), by this change of the incoming population.
INLINE real toward_danckwerts(const Link *link, const LinkWeights *weights, const LinkPopulations populations,
                              const real value, const real speed, const real diffused, const real diffusivity) {
    const bool holds_halfway = weights->outgoing == -1 && weights->other == 0;
    if (!holds_halfway || speed <= 2 * diffusivity) return 0;
    const real held = (populations.incoming + populations.outgoing) / (2 * WEIGHT[link->direction]);
    const real ratio = 2 * diffusivity / speed;
    return (1 - ratio * ratio) * (speed * (held - value) - diffused);
}

// The links of a cell that pass anything are chained, and one work-item takes them all, so that their
// sum has a fixed order. With `gathers` it does the work of `gather_links` too. With `measuring`, a link's
// two populations are left to differ by what enters, and `carried` gets its speed and its cell's value.
kernel void advect_links(POPULATION_PARAMETERS, LINK_PARAMETERS, WEIGHT_PARAMETERS, const uint gathers,
                         global const ScalarLink *restrict roles, global const real *restrict solids,
                         global const uchar *restrict flags, global const Fixer *restrict fixer,
                         global real *restrict gained, global real *restrict heat,
                         global real *restrict carried, const uint measuring, const float diffusivity,
                         global const real *restrict values PUBLISHED_PARAMETERS) {
    if (get_global_id(0) >= count || roles[get_global_id(0)].role & FOLLOWS) return;
    const Populations p = POPULATIONS(step & 1);
    global real *const planes[D + 3] = PUBLISHED;
    const INDEX at = index_of(GRID, convert_int3(vload3(0, links[get_global_id(0)].cell)));
    const real value = values[at];
    const bool is_covered = flags[at] & FLAG_COVERED;
    real sum = 0;
    for (uint n = get_global_id(0); n != NO_ENTRY; n = roles[n].next) {
        const Link link = links[n];
        const LinkWeights weights = all_weights[n];
        const ScalarLink own = roles[n];
        const int k = (link.direction - 1) / 2;
        const real speed = VELOCITY[link.direction][k] * (k == 0 ? planes[0] : k == 1 ? planes[1] : planes[2])[at];
        const real prescribed = gathers ? prescribed_part(&link, &weights, step, number, CONTACT(n)) : 0;
        LinkPopulations found = gathers ? gather_link(&p, &link, &weights, number, prescribed, true) : populations[n];
        const real correction = advective_correction(GRID, &link, &weights, values, planes);
        real diffused = diffused_along(GRID, &link, &weights, found, value, speed, planes);
        if (own.role & IS_OPEN) {
            const real change = toward_danckwerts(&link, &weights, found, value, speed, diffused, diffusivity);
            found.incoming += change;
            diffused += change;
        }
        const real through = own.role & IS_OPEN && !is_covered ? speed : 0, inflow = is_covered ? 0 : diffused;
        if (measuring) {
            populations[n] = (LinkPopulations){fma(through, value, inflow), 0};
            if (own.role & IS_OPEN) vstore2((PASTE(REAL_TYPE, 2))(through, value), n, carried);
        } else {
            populations[n] = (LinkPopulations){found.incoming + correction, found.outgoing};
            sum += fma(through, value - fixer->mean, inflow);
            if (own.slot != NO_ENTRY) heat[own.slot] = inflow;
        }
    }
    if (sum != 0) gained[at] += sum;
}
