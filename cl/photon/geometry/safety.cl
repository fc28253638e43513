// Tells whether a flight stays clear of all faces, so that it needs no ray. A bound on the distance
// to the nearest face is known as the safety.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   EXACT: whether any primitive is exact
//   HELD_BOUNDS: the most bounds that a volume has, if so few fit in registers, or else 0
//   MAX_HELD_BOUNDS: the greatest value of that
//   DISTANCE_GRID: whether any volume needs that grid

#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// Only a volume's own faces and those of the parts in it can be met from within it.
typedef struct {
    Volume volume;
    Instance instances[MAX_HELD_BOUNDS];
    Primitive primitives[MAX_HELD_BOUNDS];
} Bounds;

INLINE Bounds bounds_of(const Geometry *g, const int volume) {
    Bounds bounds = {g->volumes[volume]};
#pragma unroll
    for (uint n = 0; n < HELD_BOUNDS; n++) {
        const int instance = n < bounds.volume.bounds ? g->lists[bounds.volume.first_bound + n] : 0;
        bounds.instances[n] = g->instances[instance];
        bounds.primitives[n] = g->primitives[instance];
    }
    return bounds;
}

INLINE bool is_clear_of(const Geometry *g, const Instance *s, const Primitive *primitive,
                        const float3 start, const float3 end, const float length) {
    return safety_from(g, s, primitive, start, end) > fma(length, 4 * ROUNDING, primitive->high.w);
}

// Whether a point is clear of an instance's faces by more than `slack`.
INLINE bool is_clear_point(const Geometry *g, const int instance, const float3 point,
                           const float slack) {
    const Primitive primitive = g->primitives[instance];
    const float3 apart = point - primitive.center.xyz;
    const float clearance = primitive.high.w + slack, reach = primitive.radius + clearance;
    if (fma_dot(apart, apart) > reach * reach) return true;
    const Instance s = g->instances[instance];
    return safety_from(g, &s, &primitive, point, point) > clearance;
}

// For the bounds that a volume lists.
INLINE bool is_clear_flight(const Geometry *g, const Bounds *bounds, const float3 start,
                            const float3 end, const float length) {
    bool is_clear = true;
#pragma unroll
    for (uint n = 0; n < HELD_BOUNDS; n++) {
        is_clear &=
            n >= bounds->volume.bounds |
            is_clear_of(g, bounds->instances + n, bounds->primitives + n, start, end, length);
    }
    for (uint n = 0; EXACT && !HELD_BOUNDS && n < bounds->volume.bounds; n++) {
        const int instance = g->lists[bounds->volume.first_bound + n];
        const Instance s = g->instances[instance];
        const Primitive primitive = g->primitives[instance];
        is_clear &= is_clear_of(g, &s, &primitive, start, end, length);
    }
    return is_clear;
}

// For the bounds that a volume does not list.
INLINE Outlook outlook_from(DISTANCE_PARAMETERS, const Volume *volume, const float3 start,
                            const float3 direction) {
    const Outlook open = {0, INFINITY, false, INFINITY};
    if (!DISTANCE_GRID || !volume->has_more_bounds) return open;
    return look_ahead(distances, distance_grid, start, direction, volume->host);
}
