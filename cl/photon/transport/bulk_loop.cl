// Keeps a warp stepping in the bulk, until it pays to trace the rays that its photons wait for.
//
// Expects:
//   BODIES: whether the scene has any body
//   MESHES: whether any primitive is a mesh
//   LABELS: whether any primitive is a label grid
//   LONE_GRID: whether the only body is a label grid, and nothing around it is turbid

#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/voxel_walk.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/transport/bulk_step.cl"
#include "photon/transport/tallies.cl"
#include "photon/transport/warp.cl"
#include "photon/vector.cl"

// A ray for a warp takes about as long as this many steps in the bulk.
#define RAY_COST (MESHES ? 14 : LABELS ? 10 : BODIES ? 6 : 2)

// Takes up to `most` steps in the bulk, and returns their number. `waits` tells whether the next
// step needs `fly`. All work-items of a warp must call it.
//
// The warp leaves once its work-items have waited for as long as a ray takes, or once a further
// turn would lower its mean rate of steps, the ray included.
INLINE uint stay_in_bulk(const World *w, DISTANCE_PARAMETERS, Photon *p, const WavelengthBin bin,
                         const uint most, int *iterations_left, bool *waits, Tallies *tallies) {
    // Idle work-items enter too. A value that only some set would keep its register all the time.
    Bulk bulk = enter_bulk(w, p, bin, tallies);
    Walk walk;
    if (LABELS) enter_voxels(&w->geometry, p, &bulk, &walk);
    const bool enters = most > 0 && (!LONE_GRID || label_of(walk.word) != 0);
    uint limit = enters ? most : 0;
    const int flying = count_in_warp(*waits), last_turn = RAY_COST + *iterations_left;
    int turns = RAY_COST, work = 0, active;
    do {
        if (bulk.steps < limit &&
            !step_in_bulk(w, distances, distance_grid, p, bin, &bulk, &walk, tallies))
            limit = 0;
        active = count_in_warp(bulk.steps < limit);
        work += active;
        turns++;
    } while (flying * (turns - 2 * RAY_COST) < work & active * turns > work & turns < last_turn);
    *iterations_left = last_turn - turns;
    *waits &= limit == 0;
    leave_bulk(p, &bulk, tallies);
    return bulk.steps;
}
