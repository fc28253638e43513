// The irradiance on a plane, from the flights that cross it against its normal.

#include "photon/vector.cl"

typedef struct {
    float4 center;      // w is the height at which crossings count
    float4 normal;
    float4 across, up;  // in cells per metre; w is half the number of cells
    uint4 cells;        // along those two, and in z the first of its sums
} Plane;

// A face may lie in the plane, and a flight that ends there ends within rounding of it. So
// crossings count a little above.
INLINE float height_over_plane(const Plane *plane, const float3 point) {
    return fma_dot(point - plane->center.xyz, plane->normal.xyz) - plane->center.w;
}

// Finds the cell in which a flight crosses, and after what distance. Its `end` is where the next
// one starts, so that no crossing counts twice. A flight that escapes has no end.
INLINE bool crosses_plane(const Plane *plane, const float3 from, const float3 direction,
                          const float3 end, const bool is_endless, uint *cell, float *distance) {
    const float height = height_over_plane(plane, from);
    const float descent = -fma_dot(direction, plane->normal.xyz);
    if (!(height > 0 && descent > 0 && (is_endless || height_over_plane(plane, end) <= 0)))
        return false;
    *distance = height / descent;
    const float3 at =
        along(from - plane->center.xyz, (height + plane->center.w) / descent, direction);
    const float2 index = (float2)(fma_dot(at, plane->across.xyz) + plane->across.w,
                                  fma_dot(at, plane->up.xyz) + plane->up.w);
    if (!all(index >= 0 && index < convert_float2(plane->cells.xy))) return false;
    *cell = plane->cells.z + (uint)index.x * plane->cells.y + (uint)index.y;
    return true;
}
