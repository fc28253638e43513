// Traces a ray from within a known volume, where it can meet only that volume's bounds.
//
// Expects:
//   EXACT: whether any primitive is exact
//   DISTANT: whether any primitive is tiny beside the scene

#include "photon/geometry/bvh.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/safety.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// Like `trace`. Near a bound, a part that touches it from the other side may be nearer still, so
// a ray that ends there is traced through the whole scene.
INLINE Hit trace_within(const Geometry *g, const int volume, const float3 origin,
                        const float3 direction, const float reach, const bool check_end,
                        const bool is_retried) {
    if (EXACT && !is_retried && !g->volumes[volume].has_more_bounds) {
        const Volume own = g->volumes[volume];
        global const int *bounds = g->lists + own.first_bound;
        Hit hit = no_hit(reach);
        hit.is_partial = true;
        for (uint n = 0; n < own.bounds; n++) {
            if (DISTANT) note_distant(g, bounds[n], origin, direction, &hit);
            intersect_exact(g, bounds[n], origin, direction, reach, false, &hit);
        }
        bool is_clear = true;
        if (check_end && hit.instance == NONE && reach < INFINITY) {
            const float3 end = along(origin, reach, direction);
            for (uint n = 0; n < own.bounds; n++)
                is_clear &= is_clear_point(g, bounds[n], end, 4 * ROUNDING * reach);
        }
        if (is_clear) return hit;
    }
    return trace(g, origin, direction, reach, check_end);
}
