// Finds the solid that holds each point of an array, with one work-item per point.

#include "photon/geometry/instances.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/volumes.cl"

kernel void solids_at(global const float4 *restrict points, const uint count, GEOMETRY_PARAMETERS,
                      global int *restrict solids) {
    if (get_global_id(0) >= count) return;
    const Geometry geometry = GEOMETRY;
    float3 point = points[get_global_id(0)].xyz;
    Place place;
    locate(&geometry, &point, PROBE_DIRECTION, &place);
    solids[get_global_id(0)] = volume_optics[place.volume].solid;
}
