// Makes and moves bundles of rays, a work-item for each.

typedef struct {
    float4 position, residual, direction;
} RayRecord;

INLINE RayRecord ray_from(const float3 leading, const float3 rest, const float3 direction) {
    const float3 sum = leading + rest;
    const RayRecord ray = {(float4)(sum, 0), (float4)(rounding_of(leading, rest, sum), 0),
                           (float4)(unit(direction), 0)};
    return ray;
}

// `frame` has the eye in two parts, the way to the top left pixel, and the steps right and down.
kernel void aim_camera(global RayRecord *restrict rays, const uint width, const uint count,
                       global const float4 *restrict frame) {
    if (get_global_id(0) >= count) return;
    const float3 across = along(frame[2].xyz, get_global_id(0) % width, frame[3].xyz);
    rays[get_global_id(0)] =
        ray_from(frame[0].xyz, frame[1].xyz, along(across, get_global_id(0) / width, frame[4].xyz));
}

// `motion` has a pivot in two parts, and the rows of a rotation about it.
kernel void move_rays(global RayRecord *restrict rays, const uint count,
                      global const float4 *restrict motion) {
    if (get_global_id(0) >= count) return;
    const RayRecord ray = rays[get_global_id(0)];
    const float3 arm =
        relative_to(motion[0].xyz, ray.position.xyz, ray.residual.xyz) - motion[1].xyz;
    const float3 rows[3] = {motion[2].xyz, motion[3].xyz, motion[4].xyz}, d = ray.direction.xyz;
    const float3 turned = (float3)(inner(rows[0], arm), inner(rows[1], arm), inner(rows[2], arm));
    rays[get_global_id(0)] =
        ray_from(motion[0].xyz, motion[1].xyz + turned,
                 (float3)(inner(rows[0], d), inner(rows[1], d), inner(rows[2], d)));
}

// The same without a turn, which loses no digit however far the rays are from each other.
kernel void shift_rays(global RayRecord *restrict rays, const uint count,
                       global const float4 *restrict by) {
    if (get_global_id(0) >= count) return;
    const RayRecord ray = rays[get_global_id(0)];
    const float3 sum = ray.position.xyz + by[0].xyz;
    const float3 rest =
        rounding_of(ray.position.xyz, by[0].xyz, sum) + (ray.residual.xyz + by[1].xyz);
    rays[get_global_id(0)] = ray_from(sum, rest, ray.direction.xyz);
}
