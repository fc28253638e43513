// Lagrangian tracer particles that move with the flow and integrate a rate along their path, with a
// work-item for each.
//
// Every block has a copy of all particles, and moves those in its own cells. A particle that
// leaves those cells migrates to another block.
//
// Expects:
//   D: the number of dimensions
//   INDEX: the integer type of a cell's index
//   REACH: the number of ghost layers that may be filled
//   FLAG_SOLID: the flag of a solid cell

#include "lattice/geometry/grid.cl"
#include "lattice/model/formulas.cl"
#include "lattice/model/published.cl"

#include <schlieren/random.cl>

#define WAITING 0
#define MOVING 1
#define GONE 2

// The position is a cell and a place within it, so a slow particle far from the origin still moves.
typedef struct {
    int4 cell;      // the fourth component is its state
    float4 within;  // the fourth component is its dose
    float weight;
    float age;
    uint number;  // set only while it migrates
    uint unused;
} Tracer;

typedef struct {
    ulong start, seed;
    uint face;
    uint periodic, open;  // a bit for each periodic axis, and for each open face
    float duration, interval, diffusivity;
} Release;

typedef struct {
    Grid grid;
    uint periodic;
    global const uchar *flags;
    global real *const *published;
} FlowField;

INLINE INDEX stored_at(const FlowField *s, const int3 cell) {
    return index_of(s->grid, near_image(s->grid, cell));
}

// Wraps a cell along the periodic axes, and tells whether it is fluid.
INLINE bool is_fluid(const FlowField *s, int3 *cell) {
    const int3 size = grid_cells(s->grid);
    *cell = select(*cell, (*cell % size + size) % size, ((int3)s->periodic & (int3)(1, 2, 4)) != 0);
    return all(*cell >= 0 && *cell < size) && s->flags[stored_at(s, *cell)] != FLAG_SOLID;
}

// Interpolates linearly between the centres of the surrounding fluid cells.
INLINE float3 velocity_at(const FlowField *s, const int3 cell, const float3 within) {
    const float3 lower = floor(within - 0.5f), share = within - 0.5f - lower;
    float4 sum = 0;
    for (int corner = 0; corner < 1 << D; corner++) {
        const int3 upper = (int3)corner >> (int3)(0, 1, 2) & 1;
        int3 own = cell + convert_int3(lower) + upper;
        if (!is_fluid(s, &own)) continue;
        const float3 weights = select(1 - share, share, upper != 0);
        const INDEX at = stored_at(s, own);
        const float4 u =
            (float4)(s->published[0][at], s->published[1][at], D == 3 ? s->published[2][at] : 0, 1);
        sum += weights.x * weights.y * weights.z * u;
    }
    return sum.w > 0 ? sum.xyz / sum.w : (float3)0;
}

// Places on the face follow the R2 sequence of Roberts, which covers it evenly, shifted by the
// seed. Each particle stands for the flow that enters there.
INLINE void release(const FlowField *s, const uint face, const ulong seed, Tracer *tracer) {
    const uint2 shift = as_uint2(seed).yx + 0x80000000u;
    const uint2 places = (uint)get_global_id(0) * (uint2)(3242174889u, 2447445414u) + shift;
    const int axis = face / 2, size[3] = {s->grid.nx, s->grid.ny, s->grid.nz};
    int cell[3] = {0};
    float within[3] = {0.5f, 0.5f, 0.5f};
    for (int k = 1; k < D; k++) {
        const ulong at = (ulong)(k == 1 ? places.x : places.y) * size[(axis + k) % D];
        cell[(axis + k) % D] = at >> 32;
        within[(axis + k) % D] = uniform_from(at);
    }
    cell[axis] = face % 2 * (size[axis] - 1);
    within[axis] = face % 2 * (1 - 0x1p-24f);
    int3 own = vload3(0, cell);
    tracer->cell = (int4)(own, MOVING);
    if (!is_own(s->grid, own)) return;
    tracer->within = (float4)(vload3(0, within), 0);
    const float3 u = velocity_at(s, own, tracer->within.xyz);
    const float inward = (face % 2 ? -1 : 1) * (axis == 0 ? u.x : axis == 1 ? u.y : u.z);
    tracer->weight = is_fluid(s, &own) ? fmax(inward, 0.0f) : 0;
    tracer->cell = (int4)(own, tracer->weight > 0 ? MOVING : GONE);
}

// Moves a particle along one axis after another, and reflects it at walls. Returns the share of the
// move that lies in the domain.
INLINE float move(const FlowField *s, const uint open, const float3 by, Tracer *tracer) {
    for (int axis = 0; axis < D; axis++) {
        const int3 chosen = (int3)(0, 1, 2) == axis;
        const float way = dot(by, select((float3)0, (float3)1, chosen));
        float from = dot(tracer->within.xyz, select((float3)0, (float3)1, chosen)), to = from + way;
        while (to < 0 || to >= 1) {
            const int side = to >= 1;
            int3 next = tracer->cell.xyz + (chosen & (2 * side - 1));
            if (is_fluid(s, &next)) {
                tracer->cell.xyz = next;
                from -= 2 * side - 1;
                to = fmin(to - (2 * side - 1), to < 0 ? 1 - 0x1p-24f : INFINITY);
            } else if (open >> (2 * axis + side) & 1 && any(next < 0 || next >= grid_cells(s->grid))) {
                tracer->cell.w = GONE;
                return clamp((side - from) / way, 0.0f, 1.0f);
            } else {
                to = clamp(2 * side - to, 0.0f, 1 - 0x1p-24f);
            }
        }
        tracer->within.xyz = select(tracer->within.xyz, (float3)to, chosen);
    }
    return 1;
}

kernel void move_tracers(GRID_PARAMETERS, const ulong step, global const uchar *flags,
                         global Tracer *restrict tracers, const uint count, const Release plan,
                         global Tracer *restrict leaving, global uint *left,
                         INPUT_PARAMETERS PUBLISHED_PARAMETERS) {
    if (get_global_id(0) >= count || step < plan.start) return;
    global real *const planes[D + 3] = PUBLISHED;
    const FlowField flow = {GRID, plan.periodic, flags, planes};
    const Inputs inputs = INPUTS;
    Tracer tracer = tracers[get_global_id(0)];
    if (tracer.cell.w == WAITING) {
        if (step - plan.start < plan.duration * get_global_id(0) / count) return;
        release(&flow, plan.face, plan.seed, &tracer);
    }
    if (tracer.cell.w == MOVING && is_own(grid, tracer.cell.xyz)) {
        // This is the midpoint rule. No move goes beyond the block's ghost layers.
        const float3 speed = velocity_at(&flow, tracer.cell.xyz, tracer.within.xyz);
        const float3 ahead = fmin(fmax(plan.interval / 2 * speed, -1.0f), 1.0f);
        float3 by =
            plan.interval * velocity_at(&flow, tracer.cell.xyz, tracer.within.xyz + ahead);
        int3 middle = tracer.cell.xyz + convert_int3_sat_rtn(tracer.within.xyz + ahead);
        if (!is_fluid(&flow, &middle)) middle = tracer.cell.xyz;
        real rate[3];
        evaluate(&inputs, middle, stored_at(&flow, middle), step, rate);
        by = fmin(fmax(by, 0.01f - REACH), REACH - 0.01f);
        const float time = plan.interval * move(&flow, plan.open, by, &tracer);
        // Only the flow carries a particle out, as in Danckwerts' closed vessel. Otherwise many
        // would walk back out of the inlet with no dose.
        if (plan.diffusivity > 0 && tracer.cell.w == MOVING) {
            Random random = random_stream(plan.seed + step, get_global_id(0));
            float3 kick;
            kick.x = random_gaussian(&random);
            kick.y = random_gaussian(&random);
            kick.z = random_gaussian(&random);
            const float3 room = REACH - 0.01f - fabs(by);
            kick *= sqrt(2 * plan.diffusivity * plan.interval);
            move(&flow, 0, clamp(kick, -room, room), &tracer);
        }
        tracer.within.w += time * rate[0];
        tracer.age += time;
        if (!is_own(grid, tracer.cell.xyz)) {
            Tracer migrant = tracer;
            migrant.number = get_global_id(0);
            leaving[atomic_inc(left)] = migrant;
        }
    }
    tracers[get_global_id(0)] = tracer;
}

kernel void receive_tracers(global Tracer *restrict tracers, global const Tracer *restrict migrants,
                            const uint count) {
    if (get_global_id(0) >= count) return;
    Tracer tracer = migrants[get_global_id(0)];
    const uint number = tracer.number;
    tracer.number = 0;
    tracers[number] = tracer;
}
