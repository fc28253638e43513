// The wall model, with a work-item for each element of a wall.
//
// A law of the wall gives the shear stress from the flow at a sample outside the wall's own cell.
// That cell gets the eddy viscosity of a mixing length, and the wall slips so that the gradient
// between it and the cell carries that stress.
//
// Expects:
//   D: the number of dimensions
//   own_moments: from the storage scheme's `access.cl`
//   FOR_WALL_MODELS: applies a macro to the number and the name of each wall model
//   MOVING_CASES: a `case` that returns the state of each wall that moves

#include "lattice/boundary/kutta.cl"
#include "lattice/model/table.cl"
#include "lattice/storage/memory.cl"

// The height at which the mixing length is taken, in cells, and the constant of its damping by Van
// Driest's function in the form of Johnson and King, AIAA J. 23, 1684 (1985).
#define MIXING_HEIGHT 1.5f
#define VAN_DRIEST 17
// The model sets in between these sizes of a cell in wall units. At the second the sample reaches
// the logarithmic layer. Below the first, a boundary layer may well be laminar and resolved.
#define RESOLVED 6.0f
#define UNRESOLVED 12.0f
// Nothing else restrains a wall that slips with its own cell, so it may be at most this much faster
// than the sample. A potential flow reaches that on a cylinder with a radius of about 5 cells.
#define FASTEST_SLIP 1.4f
// Bounce-back conserves a staggered momentum, which a stagnation point would amplify. The wall
// damps it by yielding to this share of the normal velocity that departs from a linear profile.
// Interpolation does the same where the wall lies beyond halfway, and more would amplify sound.
#define COMPLIANCE 0.25f
// An edge may be part of a rounded surface if the cosine of its turn is above this.
#define ROUNDED 0.5f

#define APPLY_LAW(number, name) \
    if (e->model == number) return name##_friction_velocity(speed, e->height, viscosity, roughness);

INLINE float friction_velocity(const WallElement *e, const float speed) {
    const float viscosity = e->viscosity, roughness = e->roughness;
    FOR_WALL_MODELS(APPLY_LAW)
    return 0;
}

// At the point of the wall that is nearest to the element's cell.
INLINE real4 wall_state(const WallElement *e, const real t, global const real *number) {
    const float3 to_wall = 0.5f - e->distance * vload3(0, e->normal);
    const real x = (real)e->cell[0] + to_wall.x, y = (real)e->cell[1] + to_wall.y;
    const real z = D == 3 ? (real)e->cell[2] + to_wall.z : 0;
    switch (e->boundary) {
        MOVING_CASES
        default: return 0;
    }
}

INLINE float3 velocity_in(const Populations *p, const int *cell) {
    const Moments m = own_moments(p, vload3(0, cell));
    return (float3)((float)m.u[0], (float)m.u[1], D == 3 ? (float)m.u[2] : 0);
}

kernel void model_walls(POPULATION_PARAMETERS, global const WallElement *restrict elements,
                        global const WallEdge *restrict all_edges, const uint count,
                        global const real *restrict number, global WallState *restrict states) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const WallElement e = elements[get_global_id(0)];
    const float3 wall = convert_float3(wall_state(&e, step + REAL(0.5), number).xyz);
    const float3 own = velocity_in(&p, e.cell) - wall, outer = velocity_in(&p, e.sample) - wall;
    const float3 normal = vload3(0, e.normal), tangential = outer - dot(outer, normal) * normal;
    const float speed = length(tangential), friction = friction_velocity(&e, speed);
    const float3 stress = speed > 0 ? friction * friction / speed * tangential : 0;
    const float wall_units = friction / e.viscosity;
    const float damping = -expm1(-MIXING_HEIGHT * wall_units / VAN_DRIEST);
    const float eddy = VON_KARMAN * MIXING_HEIGHT * friction * damping * damping;

    // At an edge the links bounce back halfway, from the staircase that approximates the wall.
    const bool is_at_edge = e.edge_count > 0;
    global const WallEdge *edges = all_edges + 2 * get_global_id(0);
    const float3 slopes = fabs(normal);
    const float halfway = fmax(slopes.x, fmax(slopes.y, slopes.z)) / 2;
    const float distance = is_at_edge ? halfway : e.distance;
    float3 slip = own - distance / (e.viscosity + eddy) * stress;
    if (is_at_edge) slip = slip_at_edges(&e, edges, own, slip);
    const float size = length(is_at_edge ? slip : slip - dot(slip, normal) * normal);
    if (size > FASTEST_SLIP * length(outer)) slip *= FASTEST_SLIP * length(outer) / size;

    // In a gap that has no room for a sample, the wall only yields, along itself too.
    const float room = clamp(e.height - e.distance, 0.0f, 1.0f);
    slip = mix(COMPLIANCE * (own - dot(own, normal) * normal), slip, room);
    const float share = smoothstep(RESOLVED, UNRESOLVED, wall_units);
    const float departure = dot(own - room * e.distance / e.height * outer, normal);
    float compliance = fmax(COMPLIANCE - (1 - halfway / fmax(distance, halfway)), 0.0f);
    // A nose of a few cells is all edges, where no link interpolates, so it has to yield more.
    const bool is_nose = is_at_edge && edges[0].cosine > ROUNDED && dot(outer, normal) < 0;
    if (is_nose) compliance *= 1 - 2 * dot(normalize(outer), normal);
    WallState state = {.normal_speed = compliance * departure,
                       .viscosity = share * eddy,
                       .share = share,
                       .is_at_edge = is_at_edge};
    vstore3(slip, 0, state.slip);
    vstore3(stress, 0, state.stress);
    states[get_global_id(0)] = state;
}
