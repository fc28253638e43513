// An opening that holds a pressure by anti-bounce-back, and the Windkessel behind it.
//
// Expects:
//   own_moments: from the storage scheme's `access.cl`

#include "lattice/boundary/groups.cl"
#include "lattice/boundary/outlet.cl"

// The two populations of a link add up to its momentum flux. Beside the pressure that has a
// convective part, which is taken at the link's middle, and with which fluid enters along the normal.
// The viscous part is left out, as in a traction boundary, since feeding it back is unstable.
INLINE real momentum_flux(const Populations *p, const Link *link, global const real *normal,
                          const bool stabilizes) {
    const Moments own = own_moments(p, cell_of(link));
    const Moments ahead = own_moments(p, neighbour(p->grid, cell_of(link), offset_of(link)));
    real speed = 0, rise = 0;
    FOR_AXES(k) speed = fma(normal[k], own.u[k], speed);
    FOR_AXES(k) rise = fma(normal[k], ahead.u[k] - own.u[k], rise);
    const real middle = speed - rise / 2;
    Moments m = {0};
    FOR_AXES(k) m.u[k] = speed > 0 ? middle * normal[k] : own.u[k] - rise / 2 * normal[k];
    // Backflow is stabilised as on a face, by the kinetic energy of the fluid that enters.
    if (stabilizes && speed > 0) m.excess = REAL(-1.5) * speed * speed;
    return even_equilibrium(link->direction, &m, 2);
}

INLINE real add_momentum_flux(const Populations *p, const Link *link, const LinkWeights *weights,
                              global const real *normal, const real incoming) {
    return incoming + momentum_flux(p, link, normal, false);
}

INLINE real add_stabilized_momentum_flux(const Populations *p, const Link *link,
                                         const LinkWeights *weights, global const real *normal,
                                         const real incoming) {
    return incoming + momentum_flux(p, link, normal, true);
}

// The circuit begins with the compliance of a layer of the lattice's own fluid, half a cell thick. That
// is nothing to the flow, but it lets out the mode that alternates from step to step, which a high
// resistance would trap. This is the volume that the layer takes for a unit of offset and of weight.
#define LAYER 1.5f

// The offset is six times the pressure that the circuit adds, less the common one. It lowers the
// outflow by the group's weight times itself, and is solved for together with that outflow, which
// keeps any resistance stable. A level that has the opening only in its overlap follows the other.
kernel void solve_windkessels(global LinkGroup *groups, const uint start, const uint stop,
                              global const Circuit *restrict circuits, global Outlet *outlets,
                              const float area, const float steps, const uint measuring) {
    if (start + get_global_id(0) >= stop) return;
    global LinkGroup *group = groups + start + get_global_id(0);
    global Outlet *outlet = outlets + 1 + get_global_id(0);
    if (group->weight == 0) {
        group->offset = outlet->last_offset;
        return;
    }
    const Circuit circuit = circuits[get_global_id(0)];
    const float weight = area * group->weight;
    const float free = fma(weight, group->offset, -take_gain(group) * area / fixed_point_scale(group->weight));
    const float resistance = resistance_in_step(&circuit);
    const float stored = (outlet->pressure[0] - outlets->pressure[0]) + circuit.initial +
                         (outlet->pressure[1] - outlets->pressure[1]) -
                         circuit.decay * (outlet->pressure[0] + circuit.initial);
    // The first step has no earlier offset.
    const float layer = resistance > 0 && outlet->weight > 0 ? LAYER * weight : 0;
    const float driven = fma(layer, outlet->offset, free), yielding = weight + layer;
    group->offset = 6 * fma(resistance, driven, stored) / fma(6 * resistance, yielding, 1);
    if (measuring) return;
    outlet->outflow += fma(-yielding, group->offset, driven) / steps;
    outlet->offset = group->offset;
    outlet->weight = weight;
}
