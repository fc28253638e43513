// Gives the links of modelled walls the slip velocity of their elements, with a work-item for each.

#include "lattice/boundary/links.cl"
#include "lattice/boundary/wall_element.cl"

kernel void add_wall_slip(global const Link *restrict links,
                          global LinkPopulations *restrict populations,
                          global const LinkWeights *restrict all_weights,
                          global const real *restrict number, const ulong step,
                          global const WallLink *restrict wall_links, const uint count,
                          global const WallState *restrict states, const ulong start_step) {
    if (get_global_id(0) >= count) return;
    const WallLink own = wall_links[get_global_id(0)];
    const WallState state = states[own.element];
    const Link link = links[own.link];
    const float3 normal = vload3(0, own.normal), slip = vload3(0, state.slip);
    const float3 c = convert_float3(velocity_of(link.direction));
    const float push = 3 * dot(c, slip - state.projected * dot(slip, normal) * normal);
    const LinkPopulations found = populations[own.link];
    real change = state.share * own.gain * push;
    if (state.halfway > 0 && step != start_step) {
        const LinkWeights weights = all_weights[own.link];
        const real wall = prescribed_part(&link, &weights, 0, step, number) / own.gain;
        const real halfway = fma(2 * WEIGHT[link.direction], wall + push, found.outgoing);
        change = state.halfway * (halfway - found.incoming);
    }
    populations[own.link].incoming = found.incoming + (step == start_step ? change / 2 : change);
}
