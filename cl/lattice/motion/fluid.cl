// The fluid at the bodies that move: interpolated bounce-back as on a wall at rest, the refilling of
// fresh cells, and the momentum exchange of Wen et al., J. Comput. Phys. 266, 161 (2014), which is
// Galilean invariant. Only links outside a body count, so no fluid within it adds to its force.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   INDEX: the integer type of a cell's index
//   BODIES: the number of the bodies that move
//   SUM_GROUP: the work-items of a work-group
//   FLAG_SOLID: the flag of a solid cell
//   FLAG_COVERED: the bit that marks a cell which a body has covered in the last step
//   LOAD_SUMS, LOAD_SCALE: the sums of a body's load, and their value for a load of 1
//   CURVATURE: 1 to correct the links for the curvature of the profile
//   DEBT_STEPS: the steps over which the bodies return the mass that they have lost
//   load_own, own_moments, replace_own, amend_own: from the storage scheme's `access.cl`
//   ARRIVAL_PARAMETERS, ARRIVALS, NO_ARRIVALS, load_arriving: from the storage scheme's `arriving.cl`
//   update_cell: from a collision's file

#include "lattice/boundary/outlet.cl"
#include "lattice/boundary/reduction.cl"
#include "lattice/model/collision/operator.cl"
#include "lattice/motion/near.cl"
#include "lattice/storage/divergence.cl"
#include "lattice/storage/memory.cl"

// The mass that the links have made, which they give back in proportion to their weights.
typedef struct {
    long sums[2];  // that mass and the links' weights since the last update, in fixed point
    float debt, offset;
} MassDebt;

// The share of Bouzidi's rule, and the collision's relaxation rate and magic parameter.
typedef struct {
    float share, rate, magic;
} WallRule;

#define DEBT_SCALE 0x1p32f

// A fresh cell lies on the wall. It reflects the populations that arrive, and takes the others from
// the equilibrium at the wall's velocity and the density that the arrivals imply. `outgoing` gets
// what a collision at this `rate` would have left of them, without which its force would jump.
INLINE void refill(const MovingLink *own, const Moments *wall, const real rate, real *f, real *outgoing) {
    real sum = 0, weight = 0, rest[Q];
    equilibrium(wall, rest);
    FOR_DIRECTIONS(i) if (i > 0 && own[i].kind == OPEN) {
        sum += f[i] - rest[i];
        weight += WEIGHT[i];
    }
    const real excess = weight > 0 ? sum / weight : 0;
    FOR_DIRECTIONS(i) rest[i] = fma(WEIGHT[i], excess, rest[i]);
    FOR_DIRECTIONS(i) if (i == 0 || own[i].kind != OPEN) {
        const bool reflects = i > 0 && own[opposite(i)].kind == OPEN;
        f[i] = reflects ? f[opposite(i)] + (rest[i] - rest[opposite(i)]) : rest[i];
    }
    FOR_DIRECTIONS(i) outgoing[i] = fma(rate, rest[i] - f[i], f[i]);
}

// The rule of `bounce_back.rs`, which is Bouzidi's for a `share` of 1. `pushed` is what the wall's
// motion adds in plain bounce-back.
INLINE real bounce(const real fraction, const real share, const real outgoing, const real upstream,
                   const real own, const real pushed) {
    const real gamma = -share * fabs(fraction - REAL(0.5)), alpha = 2 / (REAL(0.5) + fraction - gamma);
    const real first = fma(alpha, gamma, (real)1), second = fma(-alpha, fraction, (real)1);
    return fma(first, outgoing, fma(second, upstream, fma(1 - first - second, own, alpha / 2 * pushed)));
}

INLINE real pushed_along(const int i, const float3 velocity) {
    const real u[3] = {velocity.x, velocity.y, velocity.z};
    return 6 * WEIGHT[i] * along(i, u);
}

INLINE float3 velocity_in(const Moments m) { return (float3)(m.u[0], m.u[1], D == 3 ? m.u[2] : 0); }

// Linear interpolation misses the curvature of the profile, which a wall that accelerates makes large.
// This is the velocity at which that rule meets the parabola through the wall and two cells. Van
// Albada's limiter leaves the wall alone where the cells do not resolve the profile. The collision
// itself makes up for a part of the curvature, which grows with its `magic` parameter.
INLINE float3 for_curvature(const float3 wall, const float fraction, const float magic, const float3 first,
                            const float3 second) {
    const float3 inner = first - wall, outer = fraction * (second - first);
    const float limiter = fmax(2 * dot(inner, outer), 0.0f) / fmax(dot(inner, inner) + dot(outer, outer), FLT_MIN);
    const float missed = fmax(fraction - 4 * magic / (3 * fmax(fraction, FLT_EPSILON)), 0.0f);
    return wall - limiter * missed / (1 + fraction) * (outer - inner);
}

// Sets the incoming populations of a cell's moving links, and returns the mass that this makes.
INLINE real apply_moving_links(const Populations *p, const Bodies *moving, const int3 cell, const bool is_fresh,
                               const MovingLink *own, const WallRule rule, const real offset, real *f,
                               real *outgoing) {
    real made = 0;
    if (is_fresh) {
        int body = 0;
        FOR_DIRECTIONS(i) if (i > 0 && is_moving(own[i])) body = own[i].body;
        const float3 u = velocity_at(moving, body, arm_to(moving, body, cell));
        const Moments wall = {0, {u.x, u.y, u.z}};
        refill(own, &wall, rule.rate, f, outgoing);
        made = f[0];
    }
    FOR_DIRECTIONS(i) if (i > 0 && is_moving(own[i])) {
        const MovingLink link = own[i];
        float3 wall = velocity_at(moving, link.body, arm_to_wall(moving, cell, i, link));
        const real pushed = pushed_along(i, wall), leaving = outgoing[opposite(i)];
        if (!is_fresh) {
            // In a gap of one cell there is nothing to interpolate with.
            const bool is_in_gap = own[opposite(i)].kind != OPEN;
            const real fraction = is_in_gap ? fmax(link.fraction, 0.5f) : link.fraction;
            if (CURVATURE && !is_in_gap) {
                const int3 next = neighbour(p->grid, cell, (int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]));
                wall = for_curvature(wall, fraction, rule.magic, velocity_in(moments_of(outgoing)),
                                     velocity_in(own_moments(p, next)));
            }
            const real upstream = is_in_gap ? leaving : f[opposite(i)];
            f[i] = bounce(fraction, is_in_gap ? 1 : rule.share, leaving, upstream, outgoing[i], pushed_along(i, wall));
        }
        f[i] = fma(WEIGHT[i], offset, f[i]);
        // The wall's own part is what the body displaces, which adds up to nothing if it is closed.
        made += f[i] - (link.kind == CUT ? pushed + (is_fresh ? 0 : leaving) : 0);
    }
    return made;
}

// Adds a cell's force on one body, its torque about the body's middle, and with `measuring` its area.
// The force includes the outlets' `common` pressure. The cells end halfway along the links, so the
// inertia of the fluid between there and the wall is taken out.
INLINE void add_load(const Bodies *moving, const int body, const int3 cell, const MovingLink *own,
                     const real *f, const real *outgoing, const real common, const bool measuring, real *load) {
    real normal[3] = {0};
    FOR_DIRECTIONS(i) if (i > 0 && own[i].kind == CUT && own[i].body == body) {
        FOR_AXES(k) normal[k] += WEIGHT[i] * VELOCITY[i][k];
    }
    const real square = fmax(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2], REAL(1e-6));
    FOR_DIRECTIONS(i) if (i > 0 && own[i].kind == CUT && own[i].body == body) {
        const float3 arm = arm_to_wall(moving, cell, i, own[i]), velocity = velocity_at(moving, body, arm);
        const real u[3] = {velocity.x, velocity.y, velocity.z}, way[3] = {arm.x, arm.y, arm.z};
        const real leaving = outgoing[opposite(i)];
        const real across = along(i, normal), beyond = 6 * WEIGHT[i] * across * across / square * (0.5f - own[i].fraction);
        const float3 acceleration = acceleration_at(moving, body, arm);
        real force[3] = {beyond * acceleration.x, beyond * acceleration.y, beyond * acceleration.z};
        FOR_AXES(k) force[k] += u[k] * (f[i] - leaving) - VELOCITY[i][k] * (f[i] + leaving + 6 * WEIGHT[i] * common);
        UNROLL for (int k = 0; k < 3; k++) {
            load[k] += force[k];
            load[3 + k] += way[(k + 1) % 3] * force[(k + 2) % 3] - way[(k + 2) % 3] * force[(k + 1) % 3];
        }
        const bool is_on_axis = abs(VELOCITY[i][0]) + abs(VELOCITY[i][1]) + abs(VELOCITY[i][2]) == 1;
        if (is_on_axis && measuring) load[6] += area_of(moving, cell, i, own[i]);
    }
}

// It runs before the boundaries at rest, which may store over a cell's own populations. `loads` has
// the sums of the last steps.
kernel void gather_moving_fluid(POPULATION_PARAMETERS, NEAR_PARAMETERS,
                                global MassDebt *debt, const WallRule rule, global const Outlet *restrict outlets,
                                global long *loads, const uint measuring) {
    local long parts[LOAD_SUMS * SUM_GROUP];
    if (get_group_id(0) * SUM_GROUP >= *count) return;
    const Populations p = POPULATIONS(step & 1);
    const Bodies moving = BODIES_IN(step, 0);
    const uint n = get_global_id(0), item = get_local_id(0), state = n < *count ? cells[n].state : BURIED;
    const int3 cell = n < *count ? vload3(0, cells[n].cell) : 0;
    MovingLink own[Q];
    real outgoing[Q], f[Q], made = 0, weight = 0;
    FOR_DIRECTIONS(i) if (i > 0) {
        own[i] = state == BURIED ? (MovingLink){UNCUT, 0, OPEN} : links[n * Q + i];
        weight += is_moving(own[i]) ? WEIGHT[i] : 0;
    }
    const bool is_changed = weight > 0 || state == FRESH;
    if (is_changed) {
        load_own(&p, cell, outgoing);
        load_arriving(&p, cell, NO_ARRIVALS, f);
        made = apply_moving_links(&p, &moving, cell, state == FRESH, own, rule, debt->offset, f, outgoing);
        FOR_DIRECTIONS(i) saved[n * Q + i] = f[i];
    } else if (n < *count && state == BURIED) {
        made = -own_moments(&p, cell).excess;
    }
    if (n < *count) is_redone[n] = is_changed;
    parts[2 * item] = measuring ? 0 : to_fixed_point(made * DEBT_SCALE);
    parts[2 * item + 1] = measuring ? 0 : to_fixed_point(weight * DEBT_SCALE);
    add_for_work_group(debt->sums, parts, 2);
    for (int body = 0; body < BODIES; body++) {
        real load[LOAD_SUMS] = {0};
        if (is_changed) add_load(&moving, body, cell, own, f, outgoing, outlets->pressure[0], measuring, load);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int k = 0; k < LOAD_SUMS; k++) parts[LOAD_SUMS * item + k] = to_fixed_point(load[k] * LOAD_SCALE);
        add_for_work_group(loads_of(loads, step) + LOAD_SUMS * body, parts, LOAD_SUMS);
    }
}

// It runs after the boundaries at rest, and takes what those have stored.
kernel void complete_moving_fluid(POPULATION_PARAMETERS, ARRIVAL_PARAMETERS, NEAR_PARAMETERS) {
    const uint n = get_global_id(0);
    if (n >= *count || !is_redone[n] || cells[n].state == FRESH) return;
    const Populations p = POPULATIONS(step & 1);
    real f[Q];
    load_arriving(&p, vload3(0, cells[n].cell), ARRIVALS, f);
    FOR_DIRECTIONS(i) if (i > 0 && !is_moving(links[n * Q + i])) saved[n * Q + i] = f[i];
}

// It runs after some steps, once the sums of all blocks are merged.
kernel void return_moving_mass(global MassDebt *debt, const float steps) {
    if (get_global_id(0) > 0) return;
    const float weight = debt->sums[1] / (DEBT_SCALE * steps);
    debt->debt = weight > 0 ? debt->debt + debt->sums[0] / DEBT_SCALE : 0;
    debt->offset = weight > 0 ? -debt->debt / (DEBT_STEPS * weight) : 0;
    debt->sums[0] = debt->sums[1] = 0;
}

// It runs after the step's flip.
kernel void collide_moving_fluid(POPULATION_PARAMETERS, NEAR_PARAMETERS, global Divergence *divergence,
                                 UPDATE_PARAMETERS) {
    const uint n = get_global_id(0);
    if (n >= *count || !is_redone[n]) return;
    const Populations p = POPULATIONS(step & 1);
    const Update update = UPDATE;
    const int3 cell = vload3(0, cells[n].cell);
    real f[Q], out[Q];
    FOR_DIRECTIONS(i) f[i] = saved[n * Q + i];
    const truths failed = update_cell(&update, cell, index_of(p.grid, cell), step - 1, true, f, out);
    amend_own(&p, cell, step, out);
    record_divergence(divergence, failed, 1, step - 1, cell);
}

// Marks the cells that the bodies have covered in the last step, and gives them the body's velocity.
// With a `shift` of -1 it takes the pose from the batch of the next step.
kernel void cover_fluid(POPULATION_PARAMETERS, global uchar *restrict flags, BODY_PARAMETERS,
                        const int body, const int4 size, const int shift PUBLISHED_PARAMETERS) {
    const Bodies moving = BODIES_IN(step - 1 - shift, shift);
    const Populations p = POPULATIONS(step & 1);
    int3 cell;
    if (!find_cell_at_body(p.grid, &moving, body, size.xyz, &cell)) return;
    const INDEX at = index_of(p.grid, cell);
    const uchar flag = flags[at];
    const int covering = flag == FLAG_SOLID ? -1 : covering_body(&moving, cell);
    if ((covering >= 0) != ((flag & FLAG_COVERED) != 0)) flags[at] = flag ^ FLAG_COVERED;
    if (covering != body || !is_own(p.grid, cell)) return;
    const float3 u = velocity_at(&moving, body, arm_to(&moving, body, cell));
    const Moments m = {0, {u.x, u.y, u.z}};
    global real *const planes[D + 3] = PUBLISHED;
    real f[Q];
    equilibrium(&m, f);
    replace_own(&p, cell, f);
    publish(planes, at, true, &m, 0);
}
