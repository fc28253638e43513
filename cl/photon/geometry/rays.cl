// An array of rays, and kernels that move it with one work-item per ray.

#include "photon/vector.cl"

typedef struct {
    float4 position, residual, direction;
} RayRecord;

INLINE RayRecord ray_from(const float3 leading, const float3 rest, const float3 direction) {
    const float3 sum = leading + rest;
    const RayRecord ray = {(float4)(sum, 0), (float4)(two_sum_error(leading, rest, sum), 0),
                           (float4)(unit(direction), 0)};
    return ray;
}

// `motion` holds a pivot as two vectors, and the rows of a rotation about it.
kernel void rotate_rays(global RayRecord *restrict rays, const uint count,
                        global const float4 *restrict motion) {
    if (get_global_id(0) >= count) return;
    const RayRecord ray = rays[get_global_id(0)];
    const float3 arm =
        relative_to(motion[0].xyz, ray.position.xyz, ray.residual.xyz) - motion[1].xyz;
    const float3 rows[3] = {motion[2].xyz, motion[3].xyz, motion[4].xyz}, d = ray.direction.xyz;
    const float3 turned =
        (float3)(fma_dot(rows[0], arm), fma_dot(rows[1], arm), fma_dot(rows[2], arm));
    rays[get_global_id(0)] =
        ray_from(motion[0].xyz, motion[1].xyz + turned,
                 (float3)(fma_dot(rows[0], d), fma_dot(rows[1], d), fma_dot(rows[2], d)));
}

// A pure translation, which loses no precision however far apart the rays are.
kernel void translate_rays(global RayRecord *restrict rays, const uint count,
                           global const float4 *restrict by) {
    if (get_global_id(0) >= count) return;
    const RayRecord ray = rays[get_global_id(0)];
    const float3 sum = ray.position.xyz + by[0].xyz;
    const float3 rest =
        two_sum_error(ray.position.xyz, by[0].xyz, sum) + (ray.residual.xyz + by[1].xyz);
    rays[get_global_id(0)] = ray_from(sum, rest, ray.direction.xyz);
}
