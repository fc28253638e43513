// The flux of a scalar from a modelled wall that holds its value, with a work-item for each link.
// The link bounces its population back and adds that flux, as it does for a Neumann condition.
//
// Expects:
//   D: the number of dimensions

#include "lattice/boundary/links.cl"
#include "lattice/boundary/scalar.cl"
#include "lattice/boundary/wall_element.cl"

// With `advective`, `advect_links` will correct the link for its Dirichlet weights.
kernel void add_wall_transfer(global const Link *restrict links,
                              global LinkPopulations *restrict populations,
                              global const LinkWeights *restrict all_weights,
                              global const real *restrict number, const ulong step,
                              global const WallLink *restrict wall_links, const uint count,
                              global const WallState *restrict states,
                              global const WallElement *restrict elements, GRID_PARAMETERS,
                              const float diffusivity, const uint advective,
                              global const real *restrict values PUBLISHED_PARAMETERS CONTACT_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const WallLink own = wall_links[get_global_id(0)];
    const WallState state = states[own.element];
    if (state.share == 0) return;
    const WallElement e = elements[own.element];
    const Link link = links[own.link];
    const LinkWeights weights = all_weights[own.link], bounce_back = {.outgoing = 1};
    const real conductance = own.area / (wall_resistance(&e, &state, diffusivity) + own.resistance);
    const real at_wall = prescribed_part(&link, &weights, step, number, CONTACT(own.link)) / own.gain;
    const real difference = at_wall - values[index_of(GRID, vload3(0, e.sample))];
    const LinkPopulations found = populations[own.link];
    real modelled = fma(conductance, difference, found.outgoing);
    if (advective) {
        global real *const planes[D + 3] = PUBLISHED;
        modelled += advective_correction(GRID, &link, &bounce_back, values, planes) -
                    advective_correction(GRID, &link, &weights, values, planes);
    }
    populations[own.link].incoming = mix(found.incoming, modelled, (real)state.share);
}
