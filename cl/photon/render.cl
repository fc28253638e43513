// The colour along each ray, a work-item for each: faces are lit from the eye and blended in turn.

#define MOST_LAYERS 64

// `colours` has red, green, blue and the opacity of each solid. What lies on the side of the plane
// `cut` that its normal points to is left out; a normal of zero leaves everything.
kernel void shade(global const RayRecord *restrict rays, const uint count, WORLD_PARAMETERS,
                  global const float4 *restrict colours, const float4 cut, const float4 background,
                  global uchar4 *restrict pixels) {
    if (get_global_id(0) >= count) return;
    const World world = WORLD;
    const RayRecord ray = rays[get_global_id(0)];
    const float3 direction = ray.direction.xyz;
    float3 at = relative_to(world.geometry.origin, ray.position.xyz, ray.residual.xyz);

    const float height = inner(cut.xyz, at) - cut.w, climb = inner(cut.xyz, direction);
    float reach = climb > 0 ? -height / climb : height > 0 && climb == 0 ? 0 : INFINITY;
    if (height > 0 && climb < 0) at = along(at, -height / climb, direction);

    float3 colour = 0;
    float clear = 1, distance;
    Face face;
    for (int layer = 0; layer < MOST_LAYERS && clear > 0.004f && reach > 0; layer++) {
        if (!first_face(&world, at, direction, reach, &face, &distance)) break;
        const float4 own = colours[face.solid];
        const float light = 0.35f + 0.65f * fabs(inner(face.normal, direction));
        colour += clear * own.w * light * own.xyz;
        clear *= 1 - own.w;
        reach -= distance;
        at = leave(&world, &face, -1);
    }
    pixels[get_global_id(0)] =
        convert_uchar4_sat_rte(255 * (float4)(colour + clear * background.xyz, 1));
}
