// The wall model, with a work-item for each element of a wall.
//
// Expects:
//   D: the number of dimensions
//   own_moments: from the storage scheme's `access.cl`
//   FOR_WALL_MODELS: applies a macro to the number and the name of each wall model
//   MOVING_CASES: a `case` that returns the state of each wall that moves

#include "lattice/boundary/wall_element.cl"
#include "lattice/storage/memory.cl"

#ifndef MIXING_LENGTH
#define MIXING_LENGTH 1.5f
#endif
#ifndef REACH_
#define REACH_ 2
#endif
#ifndef HALFWAY
#define HALFWAY 1
#endif
#ifndef BETA
#define BETA -1
#endif
#ifndef EDGE_MIX
#define EDGE_MIX 0
#endif
#ifndef BACK
#define BACK 0
#endif
#define VAN_DRIEST 17

#define APPLY_LAW(number, name) \
    if (e.model == number)      \
        friction = name##_friction_velocity(speed, e.height, e.viscosity, e.roughness);

INLINE real4 wall_state(const uint boundary, const real x, const real y, const real z,
                        const real t, global const real *number) {
    switch (boundary) {
        MOVING_CASES
        default: return 0;
    }
}

INLINE float3 velocity_in(const Populations *p, const int *cell) {
    const Moments m = own_moments(p, vload3(0, cell));
    return (float3)(m.u[0], m.u[1], D == 3 ? m.u[2] : 0);
}

kernel void model_walls(POPULATION_PARAMETERS, global const WallElement *restrict elements,
                        const uint count, global const real *restrict number,
                        global WallState *restrict states) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const WallElement e = elements[get_global_id(0)];
    const float3 normal = vload3(0, e.normal), to_wall = 0.5f - e.distance * normal;
    const real x = (real)e.cell[0] + to_wall.x, y = (real)e.cell[1] + to_wall.y;
    const real z = D == 3 ? (real)e.cell[2] + to_wall.z : 0;
    const float3 wall = convert_float3(wall_state(e.boundary, x, y, z, step + REAL(0.5), number).xyz);
    const float3 own = velocity_in(&p, e.cell) - wall, outer = velocity_in(&p, e.sample) - wall;
    const float3 tangential = outer - dot(outer, normal) * normal;
    const float speed = length(tangential);
    const float3 tangent = speed > 0 ? tangential / speed : 0;
    float friction = 0;
    FOR_WALL_MODELS(APPLY_LAW)

    const float cell_units = friction / e.viscosity, share = smoothstep(2.0f, 6.0f, cell_units);
    const float damping = -expm1(-MIXING_LENGTH * cell_units / VAN_DRIEST);
    float eddy = VON_KARMAN * MIXING_LENGTH * friction * damping * damping;
    const float3 stress = friction * friction * tangent;
    const float nearest = fmin(e.from_edge[0], e.from_edge[1]);
    const bool halfway = HALFWAY == 2 || (HALFWAY == 1 && nearest < REACH_);
    const float distance = halfway ? 0.5f * fmax(fmax(fabs(normal.x), fabs(normal.y)), fabs(normal.z)) : e.distance;
    float3 slip = own - distance / (e.viscosity + eddy) * stress;
    const bool beyond = BETA >= 0 && nearest < 0;
    for (int k = 0; k < 2; k++) {
        if (e.from_edge[k] >= REACH_) continue;
        const float3 away = vload3(0, e.away[k]);
        if (beyond && e.from_edge[k] < 0) {
            const float3 across = dot(slip, away) * away + dot(slip, normal) * normal;
            slip -= (1 - BETA) * across;
            break;
        }
        const float leaving = fmax(dot(slip, away), 0.0f);
        slip -= (1 + BACK) * leaving * away;
        eddy = fmax(eddy, EDGE_MIX * leaving);
    }
    WallState state = {.viscosity = share * eddy, .share = share, .halfway = halfway ? share : 0, .projected = !beyond};
    vstore3(slip, 0, state.slip);
    vstore3(stress, 0, state.stress);
    states[get_global_id(0)] = state;
}
