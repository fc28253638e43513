// Finds the volume that holds each point of an array, with one work-item per point.

#include "photon/geometry/instances.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/volumes.cl"

kernel void volumes_at(global const float4 *restrict points, const uint count, GEOMETRY_PARAMETERS,
                       global uint *restrict found) {
    if (get_global_id(0) >= count) return;
    const Geometry geometry = GEOMETRY;
    float3 point = points[get_global_id(0)].xyz;
    Place place;
    locate(&geometry, &point, PROBE_DIRECTION, &place);
    found[get_global_id(0)] = place.volume;
}
