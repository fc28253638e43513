// Keeps a warp stepping in the bulk, until it pays to trace the rays that its photons wait for.
//
// Expects:
//   POOLED: whether each warp has a pool of photons
//   BODIES: whether the scene has any body
//   MESHES: whether any primitive is a mesh
//   LABELS: whether any primitive is a label grid
//   LONE_GRID: whether one label grid stands apart from any other body, and nothing else is turbid

#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/voxel_walk.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/scoring/narrow_sums.cl"
#include "photon/transport/bulk_step.cl"
#include "photon/transport/held_photon.cl"
#include "photon/transport/pool.cl"
#include "photon/transport/tallies.cl"
#include "photon/vector.cl"
#include "photon/warp.cl"

// A ray and a trade with the pool take a warp about as long as this many steps in the bulk.
#define RAY_COST (MESHES ? 14 : LABELS ? 10 : BODIES ? 6 : 2)
#define TRADE_COST 1

// Steps the lanes' photons until it pays to spend `cost` on those that have stopped: once they have
// waited for that long, or once a further turn would lower the warp's mean rate of steps.
INLINE void take_turns(const World *w, DISTANCE_PARAMETERS, HeldPhoton *own, const uint max_steps,
                       const int cost, int *iterations_left, Tallies *tallies) {
    Photon *p = &own->photon;
    tallies->photon = own->entry.photon;
    // Idle work-items enter too. A value that only some set would keep its register all the time.
    Bulk bulk = enter_bulk(w, p, own->bin, tallies);
    Walk walk;
    if (LABELS) enter_voxels(&w->geometry, p, &bulk, &walk);
    const bool enters = own->stage == IN_BULK && (!LONE_GRID || label_of(walk.word) != 0);
    uint limit = enters ? max_steps - own->entry.steps : 0;
    const int flying = count_in_warp(own->stage != NO_PHOTON), last_turn = cost + *iterations_left;
    int turns = cost, work = 0, active;
    do {
        if (bulk.steps < limit &&
            !step_in_bulk(w, distances, distance_grid, p, own->bin, &bulk, &walk, tallies))
            limit = 0;
        active = count_in_warp(bulk.steps < limit);
        work += active;
        turns++;
    } while (flying * (turns - 2 * cost) < work & active * turns > work & turns < last_turn);
    *iterations_left = last_turn - turns;
    if (own->stage == IN_BULK && bulk.steps >= limit) own->stage = NEEDS_RAY;
    own->entry.steps += bulk.steps;
    leave_bulk(p, &bulk, tallies);
}

// Returns when the lanes could not all be filled with photons in the bulk. All lanes must call it.
INLINE void stay_in_bulk(const World *w, DISTANCE_PARAMETERS, const Pool *pool, HeldPhoton *own,
                         const uint max_steps, int *iterations_left, Tallies *tallies) {
    int spare = 0;
    do {
        if (POOLED) {
            trade(pool, own, own->stage != IN_BULK, pooled_stage(pool) == IN_BULK);
            spare = count_in_warp(pooled_stage(pool) == IN_BULK);
        }
        take_turns(w, distances, distance_grid, own, max_steps, spare > 0 ? TRADE_COST : RAY_COST,
                   iterations_left, tallies);
    } while (POOLED && count_in_warp(own->stage != IN_BULK) < spare && *iterations_left > 0);
    add_queued(&tallies->scorer);
}
