// A coarse grid of lower bounds on the distance to the nearest face, for the volumes that meshes or
// many shapes bound.

#include "photon/arithmetic.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/vector.cl"

// Cells are cubes, and lengths are in cells. Most cells know a ball around their centre that is
// clear of all faces. Beside a smooth surface that ball is small, so a cell there knows a slab
// instead, which holds all faces within SLAB_REACH.
#define SLAB_REACH 1.75f
#define PARTS_OF_RADIUS 8.0f
#define PARTS_OF_HEIGHT 64.0f
#define NORMAL_ONE 126.0f
// The sine of the angle by which the faces of a one-sided slab may be tilted against it.
#define MAX_TILT 0.12f
// The lower side of a cell that has a ball.
#define BALL CHAR_MAX
// A stride that is shorter than this gains too little.
#define MIN_STRIDE 0.25f
// A ray through a slab is no longer than this.
#define MAX_RAY (1.5f * SLAB_REACH)

// A cell is a `char8`, so that it takes one load. It has the slab's normal in s012, and the heights
// of its sides in s45; or BALL and the radius there. If all faces in the slab have one volume
// behind them, and so it is one-sided, s67 is that volume, and otherwise 0.

typedef struct {
    float4 low;   // w is the number of cells in a metre
    float4 size;  // in cells; w is how far from a face a flight must end, in cells too
} DistanceGrid;

// Functions take these too, and Oclgrind cannot inline one that has a `restrict` parameter.
#define DISTANCE_PARAMETERS global const char8 *distances, const DistanceGrid distance_grid

// What the grid knows of a ray, in metres.
typedef struct {
    float from, to;  // a flight that ends between these is clear of all faces
    bool strides;    // whether a longer flight had better stop at `to` and look again
    float ray;       // the length of a ray that passes the slab, or infinity if there is none
} Outlook;

// `volume` is the one that the parts name at the start. The grid reaches beyond all faces.
INLINE Outlook look_ahead(DISTANCE_PARAMETERS, const float3 start, const float3 direction,
                          const int volume) {
    const float per_metre = distance_grid.low.w, margin = distance_grid.size.w;
    const float3 at = (start - distance_grid.low.xyz) * per_metre, size = distance_grid.size.xyz;
    const float3 inner = fmin(fmax(at, 0.0f), size - 0.5f);
    const uint3 c = cell_indices(inner), n = cell_indices(size);
    const char8 cell = distances[(c.z * n.y + c.y) * n.x + c.x];
    const float3 offset = inner - convert_float3(c) - 0.5f, normal = convert_float3(cell.s012);
    const bool is_ball = cell.s4 == BALL;

    // No face is nearer to a point outside the grid than to the nearest point within.
    const float radius = is_ball ? cell.s5 * (1 / PARTS_OF_RADIUS) : SLAB_REACH;
    const float outside = greatest(fabs(at - inner));
    const float reach = fmax(radius - FAST_SQRT(fma_dot(offset, offset)), outside) - margin;

    // Heights are along the way that the ray climbs.
    const float cosine = fma_dot(normal, direction) * (1 / NORMAL_ONE), climb = fabs(cosine);
    const float height = fma_dot(normal, offset) * (1 / NORMAL_ONE);
    const float below = fma(cell.s4, 1 / PARTS_OF_HEIGHT, -height),
                above = fma(cell.s5, -1 / PARTS_OF_HEIGHT, height);
    const float ahead = (cosine > 0 ? below : above) - margin;
    const bool has_passed = is_ball | (cosine > 0 ? above : below) > margin;
    // A ray could only leave the volume behind the faces, or only enter it.
    const int behind = as_ushort(cell.s67);
    const bool turns_away = behind != 0 & (cosine > 0) != (volume == behind);
    const bool is_inner = outside == 0;
    const bool is_free = is_ball | is_inner & (has_passed | turns_away & climb > 2 * MAX_TILT);
    const float to_slab = is_inner ? ahead * FAST_INVERSE(climb) : outside - margin;
    const float to = fmin(reach, is_free ? INFINITY : to_slab);
    const float through = fma(-(cosine > 0 ? above : below), FAST_INVERSE(climb), MIN_STRIDE / 2);
    const float ray = is_free ? MAX_RAY : fmin(fmax(through, MIN_STRIDE), MAX_RAY);
    const float metres = FAST_INVERSE(per_metre);
    return (Outlook){is_free & !has_passed ? margin / MAX_TILT * metres : 0, to * metres,
                     is_inner & to > MIN_STRIDE, is_inner & !is_ball ? ray * metres : INFINITY};
}
