// A cell near a body that moves, and its links.
//
// Expects:
//   BODIES: the number of the bodies that move
//   LOAD_STEPS, LOAD_SUMS: the steps whose loads are kept, and the sums of a body in each

#include "lattice/motion/body.cl"

// A fluid cell, one that is uncovered in this step, and one that is covered in it.
enum { WETTED, FRESH, BURIED };
// What a link's incoming population comes from: the fluid, a boundary at rest, a body that moves, or
// a fresh cell.
enum { OPEN, AT_REST, CUT, FROM_FRESH };

#define UNCUT 2.0f

typedef struct {
    int cell[3];
    uint state;
} NearCell;

typedef struct {
    float fraction;
    ushort body, kind;
} MovingLink;

// `links` has one for each of the fluid's directions. A cell whose entry in `is_redone` is set has its
// populations in `saved`.
#define NEAR_PARAMETERS                                                               \
    BODY_PARAMETERS, global const NearCell *restrict cells, global const uint *restrict count, \
        global const MovingLink *restrict links, global uchar *restrict is_redone,    \
        global real *restrict saved

INLINE global long *loads_of(global long *loads, const ulong step) {
    return loads + step % LOAD_STEPS * BODIES * LOAD_SUMS;
}

INLINE bool is_moving(const MovingLink link) { return link.kind >= CUT; }

// The way from a body's middle to where it cuts the link of direction i.
INLINE float3 arm_to_wall(const Bodies *moving, const int3 cell, const int i, const MovingLink link) {
    const float3 c = (float3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
    return arm_to(moving, link.body, cell) - link.fraction * c;
}

// The area that a cut link along an axis stands for.
INLINE float area_of(const Bodies *moving, const int3 cell, const int i, const MovingLink link) {
    const float3 wall = place_in_box(moving, link.body, arm_to_wall(moving, cell, i, link));
    const float3 c = turned(moving, link.body, (float3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]));
    float slope[3] = {0};
    FOR_AXES(k) {
        const float3 by = (float3)(k == 0, k == 1, k == 2) / 16;
        slope[k] = distance_at(moving, link.body, wall + by) - distance_at(moving, link.body, wall - by);
    }
    const float3 normal = vload3(0, slope);
    return link.kind == CUT ? fabs(dot(normal, c)) / fmax(length(normal), FLT_MIN) : 0;
}
