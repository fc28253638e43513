// A body that moves: its pose in each step, and its signed distance (`distance_field.rs`).
//
// Expects:
//   D: the number of dimensions
//   BODIES: the number of the bodies that move
//   POSE_BATCH: the steps for which the host has made the poses
//   FIELD_STEPS, FIELD_BRICK, FIELD_RESOLUTION: how the distance is sampled
//   CUBE_PLAIN, CUBE_INSIDE, CUBE_NEAR: the bits of a cube's entry

#include "lattice/geometry/grid.cl"

typedef struct {
    int cubes[3];
    uint first_entry, first_brick;
    uint beyond;  // the entry of all places outside its box
} Body;

// Where a body is in the middle of a step.
typedef struct {
    float axes[9];      // those of its own frame
    float middle[3];    // that of its box
    float velocity[3];  // that of the middle
    float spin[3];
    int first[3];       // the lowest cell that its box may cover
} Pose;

#define BODY_PARAMETERS                                                            \
    global const Body *restrict bodies, global const Pose *restrict poses,         \
        global const uint *restrict entries, global const char *restrict bricks,   \
        const int4 periods
// The poses of a batch follow those of the step before it.
#define BODIES_IN(step, shift) \
    {bodies, poses + ((step) % POSE_BATCH + 1 + (shift)) * BODIES, entries, bricks, periods.xyz}

typedef struct {
    global const Body *bodies;
    global const Pose *poses;
    global const uint *entries;
    global const char *bricks;
    int3 periods;  // the length of each periodic axis, and zero for any other
} Bodies;

// The way from the nearest periodic image of a body's middle to a cell's centre.
INLINE float3 arm_to(const Bodies *moving, const int body, const int3 cell) {
    const float3 period = convert_float3(moving->periods);
    const int3 own = cell + (moving->periods & (cell < 0)) - (moving->periods & (cell >= moving->periods));
    const float3 centre = convert_float3(own) + (float3)(0.5f, 0.5f, D == 3 ? 0.5f : 0);
    const float3 arm = centre - vload3(0, moving->poses[body].middle);
    return arm - period * rint(arm / fmax(period, 1.0f));
}

// The built-in may contract its products, which would give each device other bits.
INLINE float3 crossed(const float3 a, const float3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }

INLINE float3 velocity_at(const Bodies *moving, const int body, const float3 arm) {
    return vload3(0, moving->poses[body].velocity) + crossed(vload3(0, moving->poses[body].spin), arm);
}

INLINE float3 acceleration_at(const Bodies *moving, const int body, const float3 arm) {
    const float3 spin = vload3(0, moving->poses[body].spin);
    return velocity_at(moving, body, arm) - velocity_at(moving, body - BODIES, arm) + crossed(spin, crossed(spin, arm));
}

INLINE float3 turned(const Bodies *moving, const int body, const float3 way) {
    global const float *axes = moving->poses[body].axes;
    return way.x * vload3(0, axes) + way.y * vload3(1, axes) + way.z * vload3(2, axes);
}

// The place in a body's box to which an arm leads.
INLINE float3 place_in_box(const Bodies *moving, const int body, const float3 arm) {
    const float3 place = turned(moving, body, arm) + convert_float3(vload3(0, moving->bodies[body].cubes)) / 2;
    return D == 3 ? place : (float3)(place.xy, 0);
}

INLINE uint entry_at(const Bodies *moving, const int body, const float3 place) {
    global const Body *own = moving->bodies + body;
    const int3 cube = convert_int3_sat_rtn(place), cubes = vload3(0, own->cubes);
    if (any(cube < 0 | cube >= cubes)) return own->beyond;
    return moving->entries[own->first_entry + (cube.z * cubes.y + cube.y) * cubes.x + cube.x];
}

// It is negative in the solid, and holds only within half a cell of the surface.
INLINE float distance_at(const Bodies *moving, const int body, const float3 place) {
    const uint entry = entry_at(moving, body, place);
    const float unit = 1.0f / (FIELD_RESOLUTION * FIELD_STEPS);
    if (entry & CUBE_PLAIN) return entry & CUBE_INSIDE ? -127 * unit : 127 * unit;
    const float3 within = (place - floor(place)) * FIELD_STEPS;
    const int3 low = min(convert_int3(within), (int3)(FIELD_STEPS - 1));
    const float3 share = within - convert_float3(low);
    const int row = FIELD_STEPS + 1, layer = D == 3 ? row * row : 0;
    const size_t brick = moving->bodies[body].first_brick + (entry & ~CUBE_NEAR);
    global const char *at = moving->bricks + brick * FIELD_BRICK + low.z * layer + low.y * row + low.x;
    const float4 left = (float4)(at[0], at[row], at[layer], at[layer + row]);
    const float4 right = (float4)(at[1], at[row + 1], at[layer + 1], at[layer + row + 1]);
    const float4 lines = left + share.x * (right - left);
    const float2 planes = lines.even + share.y * (lines.odd - lines.even);
    return (planes.x + share.z * (planes.y - planes.x)) * unit;
}

// The first of the bodies that covers a cell's centre, or -1.
INLINE int covering_body(const Bodies *moving, const int3 cell) {
    for (int body = 0; body < BODIES; body++) {
        if (distance_at(moving, body, place_in_box(moving, body, arm_to(moving, body, cell))) < 0) return body;
    }
    return -1;
}

// Finds the cell of a work-item in a launch over the box that a body may cover, among the block's
// cells and one layer of its ghosts. Along an axis on which the launch spans those, it starts with them.
INLINE bool find_cell_at_body(const Grid grid, const Bodies *moving, const int body, const int3 size,
                              int3 *cell) {
    // Oclgrind gets the minimum or maximum of a vector of integers and a scalar wrong.
    const int3 ghosts = min(block_ghosts(grid), (int3)1), low = block_min(grid) - ghosts;
    const int3 span = block_max(grid) + ghosts - low, period = max(moving->periods, (int3)1);
    const int3 item = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    const int3 way = vload3(0, moving->poses[body].first) + item - low;
    const int3 wrapped = select(way, (way % period + period) % period, moving->periods > 0);
    *cell = low + select(wrapped, item, size >= span);
    return all(item < size & *cell >= low & *cell < low + span);
}
