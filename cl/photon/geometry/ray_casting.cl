// Finds the nearest face along each ray of an array, with one work-item per ray.
//
// Expects:
//   HIDDEN_FACES: whether any part hides faces of its primitives

#include "photon/geometry/bvh.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/rays.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

typedef struct {
    float distance;
    int triangle;
    int solid;
    int unused;
} RayResult;

kernel void cast_rays(global const RayRecord *restrict rays, const uint count, GEOMETRY_PARAMETERS,
                      global RayResult *restrict results, global const uint *restrict order,
                      const uint is_sorted) {
    if (get_global_id(0) >= count) return;
    const Geometry geometry = GEOMETRY;
    const uint n = is_sorted ? order[get_global_id(0)] : get_global_id(0);
    const RayRecord ray = rays[n];
    const float3 origin = relative_to(geometry.origin, ray.position.xyz, ray.residual.xyz);
    RayResult result = {INFINITY, NONE, NONE, 0};
    if (HIDDEN_FACES) {
        Face face;
        if (first_face(&geometry, origin, ray.direction.xyz, INFINITY, &face))
            result = (RayResult){face.distance, face.triangle, face.solid, 0};
    } else {
        const Hit hit = trace(&geometry, origin, ray.direction.xyz, INFINITY, false);
        if (hit.instance != NONE) {
            const int number = hit.triangle == NONE ? NONE : triangle_info[hit.triangle].number;
            result = (RayResult){hit.distance, number, instances[hit.instance].solid, 0};
        }
    }
    results[n] = result;
}
