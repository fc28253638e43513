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
    if (state.share == 0) return;
    const Link link = links[own.link];
    const float3 normal = vload3(0, own.normal), slip = vload3(0, state.slip);
    // Away from edges, each link takes the slip along its own part of a curved wall.
    const float across = state.normal_speed - (state.is_at_edge ? 0 : dot(slip, normal));
    const float push = 3 * dot(convert_float3(velocity_of(link.direction)), slip + across * normal);
    const LinkPopulations found = populations[own.link];
    const bool is_start = step == start_step;
    // `gather_links` applies half of an impulsive start.
    real change = (is_start ? 0.5f : 1) * own.gain * push;
    if (state.is_at_edge && !is_start) {
        // Interpolation would mix the stream with the dead water behind the edge.
        const LinkWeights weights = all_weights[own.link];
        const real wall = prescribed_part(&link, &weights, 0, step, number) / own.gain;
        change = fma(2 * WEIGHT[link.direction], wall + push, found.outgoing) - found.incoming;
    }
    populations[own.link].incoming = fma((real)state.share, change, found.incoming);
}
