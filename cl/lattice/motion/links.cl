// Finds in each step the cells near the bodies that move, and where those cut their links.
//
// The sweep knows nothing of these bodies. Before it, the populations that enter each such cell are
// set aside, with those of the cut links replaced. After it, the cell collides again from them.
//
// Expects:
//   Q: the number of directions
//   BODIES: the number of the bodies that move
//   LOAD_SUMS: the sums of a body's load
//   CUBE_NEAR: the bit of a cube's entry that says that a link from it may meet the surface
//   FLAG_SOLID: the flag of a solid cell
//   FLAG_OVERLAP: the bit that marks the overlap with another level, or 0 if there is one level
//   FLAG_COVERED: the bit that marks a cell which a body has covered in the last step
//   AT_INTERFACE: the field of a divergence that says that a body has met another level

#include "lattice/motion/near.cl"
#include "lattice/storage/divergence.cl"

INLINE bool is_near(const Bodies *moving, const int body, const int3 cell) {
    return entry_at(moving, body, place_in_box(moving, body, arm_to(moving, body, cell))) & CUBE_NEAR;
}

kernel void begin_step(global uint *count, global long *loads, const ulong step) {
    if (get_global_id(0) == 0) *count = 0;
    if (get_global_id(0) < BODIES * LOAD_SUMS) loads_of(loads, step)[get_global_id(0)] = 0;
}

// The order of the list differs from run to run, and no result depends on it.
kernel void list_near_cells(GRID_PARAMETERS, global const uchar *restrict flags, const ulong step,
                            BODY_PARAMETERS, const int body, const int4 size,
                            global NearCell *restrict cells, global uint *count, const uint room) {
    const Bodies moving = BODIES_IN(step, 0);
    int3 cell;
    if (!find_cell_at_body(GRID, &moving, body, size.xyz, &cell) || !is_near(&moving, body, cell)) return;
    if (!is_own(GRID, cell)) return;
    for (int earlier = 0; earlier < body; earlier++) {
        if (is_near(&moving, earlier, cell)) return;
    }
    const uchar flag = flags[index_of(GRID, cell)];
    const bool is_covered = covering_body(&moving, cell) >= 0;
    if (flag == FLAG_SOLID || (is_covered && flag & FLAG_COVERED)) return;
    const uint n = atomic_inc(count);
    const uint state = is_covered ? BURIED : flag & FLAG_COVERED ? FRESH : WETTED;
    if (n < room) cells[n] = (NearCell){{cell.x, cell.y, cell.z}, state};
}

// No part is thinner than a step of this walk.
INLINE float first_crossing(const Bodies *moving, const int body, const int3 cell, const float3 way) {
    const float3 start = place_in_box(moving, body, arm_to(moving, body, cell));
    if (!(entry_at(moving, body, start) & CUBE_NEAR)) return UNCUT;
    const float3 along = turned(moving, body, way);
    const int steps = 2 + 2 * (int)dot(way, way) - (dot(way, way) > 2);
    float before = distance_at(moving, body, start);
    for (int n = 1; n <= steps; n++) {
        const float now = distance_at(moving, body, start + along * ((float)n / steps));
        if (now < 0) return (n - now / (now - before)) / steps;
        before = now;
    }
    return UNCUT;
}

// It has a work-item for each direction of each listed cell.
kernel void cut_moving_links(GRID_PARAMETERS, global const uchar *restrict flags, const ulong step,
                             BODY_PARAMETERS, global const NearCell *restrict cells,
                             global const uint *restrict count, global MovingLink *restrict links,
                             const uint closed, global Divergence *divergence) {
    const uint n = get_global_id(0) / Q, i = get_global_id(0) % Q;
    if (n >= *count || i == 0 || cells[n].state == BURIED) return;
    const Bodies moving = BODIES_IN(step, 0);
    const int3 cell = vload3(0, cells[n].cell), back = -(int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
    MovingLink link = {UNCUT, 0, OPEN};
    int nearest = 0;
    for (int body = BODIES - 1; body >= 0; body--) {
        const float fraction = first_crossing(&moving, body, cell, convert_float3(back));
        if (fraction < link.fraction) link = (MovingLink){fraction, body, CUT};
        if (is_near(&moving, body, cell)) nearest = body;
    }
    const int3 is_closed = ((int3)closed & (int3)(1, 2, 4)) != 0;
    const bool leaves = any(is_closed & (cell + back < 0 | cell + back >= grid_cells(GRID)));
    const uchar behind = leaves ? FLAG_SOLID : flags[index_of(GRID, neighbour(GRID, cell, back))];
    // A wall at rest is taken to lie halfway.
    if (behind == FLAG_SOLID && !(link.fraction < 0.5f)) link.kind = AT_REST;
    // A neighbour that is uncovered in this step has nothing to send yet.
    if (link.kind == OPEN && behind & FLAG_COVERED) link = (MovingLink){1, nearest, FROM_FRESH};
    links[get_global_id(0)] = link;
    if (link.kind == CUT && flags[index_of(GRID, cell)] & FLAG_OVERLAP) {
        record_divergence(divergence, true, AT_INTERFACE, step, cell);
    }
}
