// Finds the nearest triangle along each ray of an array, with one work-item per ray.

#include "photon/geometry/bvh.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/ray_offset.cl"
#include "photon/geometry/rays.cl"
#include "photon/vector.cl"

typedef struct {
    float distance;
    int triangle;
    int solid;
    int unused;
} RayResult;

kernel void cast_rays(global const RayRecord *restrict rays, const uint count, GEOMETRY_PARAMETERS,
                      global const TriangleInfo *restrict triangle_info,
                      global RayResult *restrict results, global const uint *restrict order,
                      const uint is_sorted) {
    if (get_global_id(0) >= count) return;
    const Geometry geometry = GEOMETRY;
    const uint n = is_sorted ? order[get_global_id(0)] : get_global_id(0);
    const RayRecord ray = rays[n];
    const float3 origin = relative_to(geometry.origin, ray.position.xyz, ray.residual.xyz);
    const Hit hit = trace(&geometry, origin, ray.direction.xyz, INFINITY, false);
    RayResult result = {INFINITY, -1, -1, 0};
    if (hit.triangle >= 0) {
        const TriangleInfo info = triangle_info[hit.triangle];
        result.distance = hit.distance;
        result.triangle = info.number;
        result.solid = instances[hit.instance].solid;
    }
    results[n] = result;
}
