// The irradiance on a plane, from the flights that cross it against its normal.

#include "photon/vector.cl"

typedef struct {
    float4 center;      // w is the height at which crossings count, which covers its own rounding
    float4 normal;      // w is the margin of a domain's wall that it lies in, or else 0
    float4 across, up;  // in cells per metre; w is half the number of cells
    uint4 cells;        // along those two, and in z the first of its sums
} Plane;

// A flight ends where the next one starts, so that no crossing counts twice. At a face that is
// beyond the face, which may lie in the plane.
typedef struct {
    float3 point;
    bool is_endless;  // whether the photon escapes instead
    bool is_at_face;  // or at a wall of the domain
} FlightEnd;

INLINE float height_over_plane(const Plane *plane, const float3 point) {
    return fma_dot(point - plane->center.xyz, plane->normal.xyz);
}

// Finds the cell in which a flight crosses, and after what distance.
INLINE bool crosses_plane(const Plane *plane, const float3 from, const float3 direction,
                          const FlightEnd end, uint *cell, float *distance) {
    const float first = height_over_plane(plane, from), last = height_over_plane(plane, end.point);
    const float descent = -fma_dot(direction, plane->normal.xyz), level = plane->center.w;
    // A photon at a wall may lie on either side of it, so only meeting that wall counts.
    const bool crosses = plane->normal.w > 0 ? end.is_at_face && fabs(last) <= plane->normal.w
                                             : first > level && (end.is_endless || last <= level);
    if (!(crosses && descent > 0)) return false;
    *distance = fmax(first, 0.0f) / descent;
    const float3 at = along(from - plane->center.xyz, *distance, direction);
    const float2 index = (float2)(fma_dot(at, plane->across.xyz) + plane->across.w,
                                  fma_dot(at, plane->up.xyz) + plane->up.w);
    if (!all(index >= 0 && index < convert_float2(plane->cells.xy))) return false;
    *cell = plane->cells.z + (uint)index.x * plane->cells.y + (uint)index.y;
    return true;
}
