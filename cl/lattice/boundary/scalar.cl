// The links' part of a scalar's advective form (see `step/scalar.cl`), with a work-item for each
// link.
//
// The sweep assumes that each population was made in the velocity of the cell behind it. A
// population from a boundary is made of other populations, so its share of that velocity is
// corrected here.
//
// Expects:
//   D: the number of dimensions

#include "lattice/boundary/link.cl"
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

kernel void advect_links(GRID_PARAMETERS, global const Link *restrict links, const uint count,
                         global LinkPopulations *restrict populations,
                         global const LinkWeights *restrict all_weights,
                         global const real *restrict values PUBLISHED_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const Link link = links[get_global_id(0)];
    const LinkWeights weights = all_weights[get_global_id(0)];
    global real *const planes[D + 3] = PUBLISHED;
    populations[get_global_id(0)].incoming +=
        advective_correction(GRID, &link, &weights, values, planes);
}
