// Fills the distance grid, with one work-item per cell.
//
// Expects:
//   STACK_DEPTH: the entries of the traversal stack
//   MESHES: whether any primitive is a mesh
//   OPEN: whether any open part names the materials on its sides

#include "photon/geometry/box_query.cl"
#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/triangle.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// A thicker slab helps less than the ball.
#define MAX_THICKNESS 0.5f

#define MIXED (-2)

// What is known of the faces around a point, in metres.
typedef struct {
    float reach;     // within which they are looked for
    float3 normal;   // of the nearest triangle
    float2 heights;  // between which they lie along that normal
    float cosine;    // the least of their normals with it
    int side;        // their part, NONE at first, and MIXED if they have several
} Surroundings;

// The heights along `normal` of the points of a triangle that are within `reach` of `point`. Its
// corners bound those of a small triangle, and its plane those of a large one.
INLINE float2 heights_of(const Triangle *t, const float3 point, const float3 normal,
                         const float reach) {
    const float3 corners = dots(t->a.xyz - point, t->b.xyz - point, t->c.xyz - point, normal);
    const float cosine = fma_dot(normal, normal_of(t));
    const float middle = cosine * fma_dot(normal_of(t), t->a.xyz - point);
    const float spread = reach * length(along(normal, -cosine, normal_of(t)));
    return (float2)(fmax(least(corners), middle - spread),
                    fmin(greatest(corners), middle + spread));
}

// The search for the nearest face narrows as it goes on. That for the heights does not.
INLINE void survey_mesh(const Geometry *g, const Instance *s, const float3 point,
                        const bool finds_heights, Surroundings *found) {
    const float3 own = point_in_body(s, point);
    BoxQuery query = box_query(s->root, own - found->reach, own + found->reach);
    uint2 stack[STACK_DEPTH];
    for (int slot; (slot = next_item(g, &query, stack)) != NONE;) {
        const Triangle t = g->triangles[slot];
        const float safety = triangle_safety(&t, own);
        if (safety >= found->reach) continue;
        if (finds_heights) {
            const float2 heights = heights_of(&t, own, into_body(s, found->normal), found->reach);
            found->heights =
                (float2)(fmin(found->heights.x, heights.x), fmax(found->heights.y, heights.y));
            found->cosine =
                fmin(found->cosine, fma_dot(out_of_body(s, normal_of(&t)), found->normal));
            const int side = s->first_side + g->triangle_info[slot].part;
            found->side = found->side == NONE || found->side == side ? side : MIXED;
        } else {
            found->reach = safety;
            found->normal = out_of_body(s, normal_of(&t));
            query.low = own - safety;
            query.high = own + safety;
        }
    }
}

INLINE void survey(const Geometry *g, const float3 point, const bool finds_heights,
                   Surroundings *found) {
    BoxQuery query = box_query(0, point - found->reach, point + found->reach);
    uint2 stack[STACK_DEPTH];
    for (int instance; (instance = next_instance(g, &query, stack)) != NONE;) {
        const Instance s = g->instances[instance];
        const Primitive primitive = g->primitives[instance];
        if (is_mesh(g, instance)) {
            survey_mesh(g, &s, point, finds_heights, found);
        } else {
            const float safety = safety_from(g, &s, &primitive, point, point);
            if (!finds_heights) found->reach = fmin(found->reach, safety);
            else if (safety < found->reach) found->heights = (float2)(-INFINITY, INFINITY);
        }
        query.low = point - found->reach;
        query.high = point + found->reach;
    }
}

// The volume behind the faces, if they all belong to one part that encloses it and are tilted
// little.
INLINE ushort volume_behind(const Geometry *g, const Surroundings *found) {
    if (found->side < 0 || found->cosine < sqrt(1 - MAX_TILT * MAX_TILT) * length(found->normal))
        return 0;
    const Sides sides = g->sides[found->side];
    const bool encloses = (sides.flags & (FILLED | OPEN_PART | HIDES_FACES)) == FILLED;
    return !OPEN && encloses && sides.inside.volume <= USHRT_MAX ? sides.inside.volume : 0;
}

INLINE char8 measure_cell(const Geometry *g, const float3 center, const float per_metre) {
    Surroundings found = {CHAR_MAX / PARTS_OF_RADIUS / per_metre, (float3)0,
                          (float2)(INFINITY, -INFINITY), 1, NONE};
    survey(g, center, false, &found);
    const float radius = fmax(found.reach * per_metre, 0.0f);
    const char8 ball = (char8)((char4)0, BALL, convert_char_sat(radius * PARTS_OF_RADIUS), 0, 0);
    if (!MESHES || radius >= SLAB_REACH) return ball;

    const float3 normal = rint(found.normal * NORMAL_ONE);
    found.normal = normal / NORMAL_ONE;
    found.reach = SLAB_REACH / per_metre;
    survey(g, center, true, &found);
    const float2 heights = found.heights * per_metre;
    if (!(fabs(heights.y - heights.x) < MAX_THICKNESS)) return ball;
    const float2 sides = clamp(heights, -SLAB_REACH, SLAB_REACH) * PARTS_OF_HEIGHT;
    return (char8)(convert_char3(normal), 0, (char)floor(sides.x), (char)ceil(sides.y),
                   as_char2(volume_behind(g, &found)));
}

kernel void measure_distances(global char8 *restrict distances, const DistanceGrid grid,
                              GEOMETRY_PARAMETERS) {
    const Geometry geometry = GEOMETRY;
    const float3 cell = (float3)(get_global_id(0), get_global_id(1), get_global_id(2));
    if (any(cell >= grid.size.xyz)) return;
    const uint index = fma(fma(cell.z, grid.size.y, cell.y), grid.size.x, cell.x);
    distances[index] =
        measure_cell(&geometry, grid.low.xyz + (cell + 0.5f) / grid.low.w, grid.low.w);
}
