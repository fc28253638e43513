// Computes the colour along each ray, with one work-item per ray. Faces are lit from the eye and
// alpha-blended from front to back.

#include "photon/geometry/face.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/rays.cl"
#include "photon/geometry/scene.cl"
#include "photon/vector.cl"

#define MAX_LAYERS 64

// `colors` holds the red, green, blue and opacity of each solid. Everything on the side of the
// plane `cut` that its normal points to is left out; a zero normal leaves out nothing.
kernel void shade(global const RayRecord *restrict rays, const uint count, WORLD_PARAMETERS,
                  global const float4 *restrict colors, const float4 cut, const float4 background,
                  global uchar4 *restrict pixels) {
    if (get_global_id(0) >= count) return;
    const World world = WORLD;
    const RayRecord ray = rays[get_global_id(0)];
    const float3 direction = ray.direction.xyz;
    float3 at = relative_to(world.geometry.origin, ray.position.xyz, ray.residual.xyz);

    const float height = fma_dot(cut.xyz, at) - cut.w, climb = fma_dot(cut.xyz, direction);
    float reach = climb > 0 ? -height / climb : height > 0 && climb == 0 ? 0 : INFINITY;
    if (height > 0 && climb < 0) at = along(at, -height / climb, direction);

    float3 color = 0;
    float transmittance = 1;
    Face face;
    for (int layer = 0; layer < MAX_LAYERS && transmittance > 0.004f && reach > 0; layer++) {
        if (!first_face(&world.geometry, at, direction, reach, &face)) break;
        const float4 face_color = colors[face.solid];
        const float light = 0.35f + 0.65f * fabs(fma_dot(face.shading, direction));
        color += transmittance * face_color.w * light * face_color.xyz;
        transmittance *= 1 - face_color.w;
        reach -= face.distance;
        at = leave_face(&face, -1);
    }
    pixels[get_global_id(0)] =
        convert_uchar4_sat_rte(255 * (float4)(color + transmittance * background.xyz, 1));
}
