// Materials whose properties vary on a voxel grid: graded index, absorption and scattering.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance

#include "photon/vector.cl"

// Each cell holds the difference from the material's refractive index, and the absorption and
// scattering coefficients. Outside the grid, the nearest cell applies.
typedef struct {
    float3 low, per_metre;
    int3 last;
    global const float4 *cells;
    bool bends;
} Voxels;

// A header of three vectors describes the grid, and the cells follow it.
INLINE Voxels voxels_at(global const float4 *header) {
    const Voxels voxels = {header[0].xyz, header[1].xyz, as_int4(header[2]).xyz, header + 3,
                           header[0].w != 0};
    return voxels;
}

INLINE global const float4 *voxel(const Voxels *v, const int3 cell) {
    const int3 c = clamp(cell, (int3)0, v->last);
    return v->cells + ((size_t)(c.z * (v->last.y + 1) + c.y) * (v->last.x + 1) + c.x);
}

// Returns the cell that a ray passes through first, and in `way` the distance to that cell's exit.
// The cell is chosen slightly ahead, so that rounding cannot trap a ray on a cell's face.
INLINE float4 cell_ahead(const Voxels *v, const float3 from, const float3 direction, float *way) {
    const float3 at = (from - v->low) * v->per_metre, velocity = direction * v->per_metre;
    const float3 epsilon = fma(fabs(from * v->per_metre) + fabs(at), ROUNDING, 1e-5f);
    const float3 last = convert_float3(v->last);
    const float3 cell = clamp(floor(at + copysign(epsilon, velocity)), (float3)0, last);
    const int3 ends = (velocity > 0 && cell < last) || (velocity < 0 && cell > 0);
    const float3 ways =
        select((float3)INFINITY, (cell + step(0.0f, velocity) - at) / velocity, ends);
    *way = fmin(ways.x, fmin(ways.y, ways.z));
    return *voxel(v, convert_int3(cell));
}

// The gradient of the refractive index and its difference from the material's, by a quadratic
// B-spline over the cells. That has no kinks, which would show in a shadowgraph, and is exact for
// the gradient of a parabola.
INLINE float4 index_field(const Voxels *v, const float3 point) {
    const float3 at =
        clamp((point - v->low) * v->per_metre, (float3)-1, convert_float3(v->last + 2));
    const float3 u = at - floor(at);
    const int3 cell = convert_int3(floor(at));
    const float3 weights[3] = {(1 - u) * (1 - u) / 2, 0.5f + u * (1 - u), u * u / 2};
    const float3 slopes[3] = {u - 1, 1 - 2 * u, u};
    // Subtracting the central cell keeps rounding from giving a uniform index a gradient.
    const float middle = voxel(v, cell)->x;
    float4 sum = 0;
#pragma unroll
    for (int k = 0; k < 3; k++) {
#pragma unroll
        for (int j = 0; j < 3; j++) {
            float2 row = 0;
#pragma unroll
            for (int i = 0; i < 3; i++) {
                const float change = voxel(v, cell + (int3)(i - 1, j - 1, k - 1))->x - middle;
                row = fma((float2)(slopes[i].x, weights[i].x), change, row);
            }
            const float across = weights[j].y * weights[k].z;
            sum += row.xyyy *
                   (float4)(across, slopes[j].y * weights[k].z, weights[j].y * slopes[k].z, across);
        }
    }
    return (float4)(sum.xyz * v->per_metre, middle + sum.w);
}
