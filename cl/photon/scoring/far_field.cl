// The far-field pattern: the directions of the photons that escape, by polar angle and azimuth.

#include "photon/vector.cl"

typedef struct {
    float4 axis;    // w is the polar cells in half a turn
    float4 across;  // where the azimuth is zero
    float4 up;
    uint4 cells;    // along the polar angle and the azimuth
} FarFieldGrid;

// Returns false for a direction beyond the last polar angle.
INLINE bool far_field_cell(const FarFieldGrid *g, const float3 direction, uint *cell) {
    const float x = fma_dot(direction, g->across.xyz), y = fma_dot(direction, g->up.xyz);
    const float polar = atan2pi(sqrt(fma(x, x, y * y)), fma_dot(direction, g->axis.xyz)) * g->axis.w;
    const float turns = atan2pi(y, x) / 2;
    const uint azimuth = min((uint)((turns - floor(turns)) * g->cells.y), g->cells.y - 1);
    *cell = min((uint)polar, g->cells.x - 1) * g->cells.y + azimuth;
    return polar <= g->cells.x;
}
