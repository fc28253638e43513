// A coarse grid of lower bounds on the distance to the nearest face, for the volumes that meshes or
// many shapes bound.

#include "photon/geometry/primitives/primitive.cl"
#include "photon/vector.cl"

// Cells are cubes, and lengths are in cells. Most cells know a ball around their centre that is clear
// of all faces. Beside a smooth surface that ball is small, so a cell there knows a slab instead,
// which holds all faces within SLAB_REACH.
#define SLAB_REACH 1.75f
#define PARTS_OF_RADIUS 8.0f
#define PARTS_OF_HEIGHT 64.0f
#define NORMAL_ONE 16384.0f

// A cell is a `short4`. It has the slab's normal, and in w the heights of its lower and its upper
// side, a byte each. A ball has no normal, this lower side, and its radius as the upper side.
#define BALL CHAR_MAX

typedef struct {
    float4 low;   // w is the number of cells in a metre
    float4 size;  // in cells; w is how far from a face a flight must end, in cells too
} DistanceGrid;

// Functions take these too, and Oclgrind cannot inline one that has a `restrict` parameter.
#define DISTANCE_PARAMETERS global const short4 *distances, const DistanceGrid distance_grid

// The grid reaches beyond all faces.
INLINE bool is_clear_on_grid(DISTANCE_PARAMETERS, const float3 start, const float3 end,
                             const float length) {
    const float per_metre = distance_grid.low.w, margin = distance_grid.size.w;
    const float3 half_way = (end - start) * (per_metre / 2), size = distance_grid.size.xyz;
    const float3 middle = fma(start - distance_grid.low.xyz, per_metre, half_way);
    const float3 cell = floor(clamp(middle, (float3)0, size - 1));
    const short4 known = distances[(uint)fma(fma(cell.z, size.y, cell.y), size.x, cell.x)];
    const float3 offset = middle - cell - 0.5f, normal = convert_float3(known.xyz);
    const float low = as_char2(known.w).x, high = as_char2(known.w).y;

    const float radius = fma(length, 0.5005f * per_metre, margin);
    const float reach = low == BALL ? high * (1 / PARTS_OF_RADIUS) : SLAB_REACH;
    const float height = fma_dot(normal, offset) * (PARTS_OF_HEIGHT / NORMAL_ONE);
    const float spread = fma(fabs(fma_dot(normal, half_way)), PARTS_OF_HEIGHT / NORMAL_ONE,
                             PARTS_OF_HEIGHT * margin);
    const bool is_beside_slab = low == BALL | fmax(low - height, height - high) > spread;
    return is_beside_slab & FAST_SQRT(fma_dot(offset, offset)) + radius < reach |
           greatest(fmax(-middle, middle - size)) > radius;
}
