// Gives a link of a modelled wall the slip velocity of its element.

#include "lattice/boundary/link.cl"
#include "lattice/model/wall/state.cl"

typedef struct {
    uint element;  // UINT_MAX if the link's wall has no model
    float normal[3];
    float gain;    // the factor of the boundary's state in the incoming population
} SlipLink;

// Returns the incoming population. `prescribed` is the part of it that the wall's own motion makes.
INLINE real with_wall_slip(const Link *link, const SlipLink own, global const WallState *states,
                           const LinkPopulations found, const real prescribed,
                           const bool is_start) {
    if (own.element == UINT_MAX) return found.incoming;
    const WallState state = states[own.element];
    if (state.share == 0) return found.incoming;
    const float3 normal = vload3(0, own.normal), slip = vload3(0, state.slip);
    // Away from edges, each link takes the slip along its own part of a curved wall.
    const float across = state.normal_speed - (state.is_at_edge ? 0 : dot(slip, normal));
    const float push = 3 * dot(convert_float3(velocity_of(link->direction)), slip + across * normal);
    // `gather_links` applies half of an impulsive start.
    real change = (is_start ? 0.5f : 1) * own.gain * push;
    if (state.is_at_edge && !is_start) {
        // Interpolation would mix the stream with the dead water behind the edge.
        const real wall = prescribed / own.gain;
        change = fma(2 * WEIGHT[link->direction], wall + push, found.outgoing) - found.incoming;
    }
    return fma((real)state.share, change, found.incoming);
}
