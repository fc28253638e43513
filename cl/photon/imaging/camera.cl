// Generates the rays of a pinhole camera, with one work-item per pixel.

#include "photon/geometry/rays.cl"
#include "photon/vector.cl"

// `frame` holds the eye's position as two vectors, the direction to the top left pixel, and the
// steps to the right and down.
kernel void aim_camera(global RayRecord *restrict rays, const uint width, const uint count,
                       global const float4 *restrict frame) {
    if (get_global_id(0) >= count) return;
    const float3 across = along(frame[2].xyz, get_global_id(0) % width, frame[3].xyz);
    rays[get_global_id(0)] =
        ray_from(frame[0].xyz, frame[1].xyz, along(across, get_global_id(0) / width, frame[4].xyz));
}
