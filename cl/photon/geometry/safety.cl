// Tells whether a flight stays clear of all faces, so that it needs no ray. Geant4 calls the bound on
// the distance to the nearest face the safety.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   EXACT: whether any primitive is exact
//   DISTANCE_GRID: whether any volume needs that grid

#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// Only a volume's own faces and those of the parts in it can be met from within it.
INLINE bool is_clear_flight(const Geometry *g, DISTANCE_PARAMETERS, const Volume *volume,
                            const float3 start, const float3 end, const float length) {
    bool is_clear = true;
    for (uint n = 0; EXACT && n < volume->bounds; n++) {
        const int instance = g->lists[volume->first_bound + n];
        global const Primitive *primitive = g->primitives + instance;
        const float safety = safety_from(g, instance, start, end) * primitive->low.w;
        is_clear &= safety > fma(length, 4 * ROUNDING, primitive->high.w);
    }
    if (DISTANCE_GRID && volume->has_more_bounds)
        is_clear &= is_clear_on_grid(distances, distance_grid, (start + end) / 2, length / 2);
    return is_clear;
}
