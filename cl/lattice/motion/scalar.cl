// A scalar at the bodies that move, with the rules of a wall at rest. A covered cell keeps its value.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   INDEX: the integer type of a cell's index
//   FLUID_Q, FLUID_DIRECTIONS: the number of the fluid's directions, and the one for each of the scalar's
//   FLAG_SOLID: the flag of a solid cell
//   SOURCED: 1 if the scalar has a source term
//   CONDITION_CASES: a `case` that sets `given` and returns whether it is a value, for each body that has one
//   load_incoming, load_own, replace_own: from the storage scheme's `access.cl`

#include "lattice/motion/near.cl"
#include "lattice/step/scalar.cl"
#include "lattice/storage/divergence.cl"

constant int FLUID_DIRECTION[Q] = FLUID_DIRECTIONS;

// `given` is the flux unless this returns true.
INLINE bool is_held(const int body, const float3 wall, const real t, global const real *number, real *given) {
    const real x = wall.x, y = wall.y, z = wall.z;
    *given = 0;
    switch (body) {
        CONDITION_CASES
        default: return false;
    }
}

// A fresh cell starts at the equilibrium of this. An extrapolation, or any use of the value that it had
// on the body's other side, would grow without bound where diffusion is slow.
INLINE real mean_around(const Update *update, const int3 cell, const MovingLink *own, const real otherwise) {
    real sum = 0, count = 0;
    FOR_DIRECTIONS(i) if (i > 0 && own[i].kind == OPEN) {
        const int3 back = -(int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
        sum += update->before[index_of(update->grid, neighbour(update->grid, cell, back))];
        count++;
    }
    return count > 0 ? sum / count : otherwise;
}

// It runs before the boundaries at rest. The rules act on the populations without the part that the
// flow carries. If a body is `measured`, each cell only adds a row with what enters from that body.
kernel void gather_moving_scalar(POPULATION_PARAMETERS, NEAR_PARAMETERS, global const real *restrict conditions,
                                 const int measured, global real *restrict rows, global uint *row_count,
                                 UPDATE_PARAMETERS) {
    const uint n = get_global_id(0);
    if (n >= *count) return;
    const bool is_fresh = cells[n].state == FRESH;
    MovingLink own[Q];
    bool is_changed = is_fresh;
    FOR_DIRECTIONS(i) if (i > 0 && cells[n].state != BURIED) {
        own[i] = links[n * FLUID_Q + FLUID_DIRECTION[i]];
        is_changed |= is_moving(own[i]);
    }
    is_redone[n] = is_changed;
    if (!is_changed) return;

    const Populations p = POPULATIONS(step & 1);
    const Update update = UPDATE;
    const Bodies moving = BODIES_IN(step, 0);
    const int3 cell = vload3(0, cells[n].cell);
    const INDEX at = index_of(p.grid, cell);
    real f[Q], outgoing[Q], u[3], value = before[at], inflow = 0, measure = 0;
    load_incoming(&p, cell, f);
    load_own(&p, cell, outgoing);
    correct_to_own_velocity(&update, cell, at, f);
    FOR_AXES(k) u[k] = update.published[k][at];
    if (is_fresh) value = mean_around(&update, cell, own, value);
    FOR_DIRECTIONS(i) {
        f[i] = is_fresh ? WEIGHT[i] * value : f[i] - value * along(i, u) / 2;
        outgoing[i] = is_fresh ? f[i] : outgoing[i] - value * along(i, u) / 2;
    }
    FOR_DIRECTIONS(i) if (i > 0 && is_moving(own[i])) {
        const MovingLink link = own[i];
        const float3 c = (float3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
        const float3 wall = convert_float3(cell) + (float3)(0.5f, 0.5f, D == 3 ? 0.5f : 0) - link.fraction * c;
        const real leaving = outgoing[opposite(i)];
        const real twice = own[opposite(i)].kind == OPEN ? 2 * link.fraction : fmax(2 * link.fraction, 1.0f);
        real given;
        if (is_held(link.body, wall, step + REAL(0.5), conditions, &given)) {
            const real held = 2 * WEIGHT[i] * given;
            f[i] = twice < 1 ? held - twice * leaving - (1 - twice) * f[opposite(i)]
                             : (held - leaving + (twice - 1) * outgoing[i]) / twice;
        } else {
            f[i] = given == 0 ? leaving : fma(given, (real)area_of(&moving, cell, i, link), leaving);
        }
        inflow += f[i] - leaving;
        measure += link.body == measured ? f[i] - leaving : 0;
    }
    FOR_DIRECTIONS(i) saved[n * Q + i] = f[i] + value * along(i, u) / 2;
    if (measured >= 0) rows[atomic_inc(row_count)] = measure;
    else gained[at] += inflow;
}

// It runs after the boundaries at rest, and takes what those have stored.
kernel void complete_moving_scalar(POPULATION_PARAMETERS, NEAR_PARAMETERS, UPDATE_PARAMETERS) {
    const uint n = get_global_id(0);
    if (n >= *count || !is_redone[n] || cells[n].state == FRESH) return;
    const Populations p = POPULATIONS(step & 1);
    const Update update = UPDATE;
    const int3 cell = vload3(0, cells[n].cell);
    real f[Q];
    load_incoming(&p, cell, f);
    correct_to_own_velocity(&update, cell, index_of(p.grid, cell), f);
    FOR_DIRECTIONS(i) if (i > 0 && !is_moving(links[n * FLUID_Q + FLUID_DIRECTION[i]])) saved[n * Q + i] = f[i];
}

// It runs after the populations' flip, and before that of the values. The sweep has counted the source.
kernel void collide_moving_scalar(POPULATION_PARAMETERS, NEAR_PARAMETERS, global Divergence *divergence,
                                  const uint field, UPDATE_PARAMETERS) {
    const uint n = get_global_id(0);
    if (n >= *count || !is_redone[n]) return;
    const Populations p = POPULATIONS(step & 1);
    const Update update = UPDATE;
    const int3 cell = vload3(0, cells[n].cell);
    const INDEX at = index_of(p.grid, cell);
    real f[Q], out[Q], source[3];
    FOR_DIRECTIONS(i) f[i] = saved[n * Q + i];
    evaluate(&update.inputs, cell, at, step - REAL(0.5), source);
    record_divergence(divergence, collide(&update, at, true, f, source[0], out), field, step - 1, cell);
    replace_own(&p, cell, out);
}

kernel void cover_scalar(POPULATION_PARAMETERS, global const uchar *restrict flags, BODY_PARAMETERS,
                         const int body, const int4 size, UPDATE_PARAMETERS) {
    const Bodies moving = BODIES_IN(step - 1, 0);
    const Populations p = POPULATIONS(step & 1);
    int3 cell;
    if (!find_cell_at_body(p.grid, &moving, body, size.xyz, &cell) || !is_own(p.grid, cell)) return;
    const INDEX at = index_of(p.grid, cell);
    if (flags[at] == FLAG_SOLID || covering_body(&moving, cell) != body) return;
    const Update update = UPDATE;
    real f[Q], source[3];
    evaluate(&update.inputs, cell, at, step - REAL(0.5), source);
    if (SOURCED) gained[at] -= source[0];
    scalar_equilibrium(&update, at, values[at] = before[at], f);
    replace_own(&p, cell, f);
}
