// A coarse grid of lower bounds on the distance to the nearest face, for the volumes that meshes or
// many shapes bound.

#include "photon/geometry/primitives/primitive.cl"
#include "photon/vector.cl"

// Cells are cubes. Each holds the bound for its centre in one byte, in these parts of a cell.
#define PARTS_OF_CELL 16.0f

typedef struct {
    float4 low;   // w is the number of cells in a metre
    float4 size;  // in cells; w is how far from a face a flight must end, in cells too
} DistanceGrid;

// Functions take these too, and Oclgrind cannot inline one that has a `restrict` parameter.
#define DISTANCE_PARAMETERS global const uchar *distances, const DistanceGrid distance_grid

// Whether the ball around a segment is clear of all faces. The grid reaches beyond all of them.
INLINE bool is_clear_on_grid(DISTANCE_PARAMETERS, const float3 middle, const float radius) {
    const float3 at = (middle - distance_grid.low.xyz) * distance_grid.low.w;
    const float3 size = distance_grid.size.xyz, cell = clamp(floor(at), (float3)0, size - 1);
    const uint index = fma(fma(cell.z, size.y, cell.y), size.x, cell.x);
    const float3 offset = at - cell - 0.5f;
    const float safety = fmax(distances[index] / PARTS_OF_CELL - FAST_SQRT(fma_dot(offset, offset)),
                              greatest(fmax(-at, at - size)));
    return safety > fma(radius, 1.001f * distance_grid.low.w, distance_grid.size.w);
}
