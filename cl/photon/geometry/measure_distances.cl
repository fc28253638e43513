// Fills the distance grid, with one work-item per cell.
//
// Expects:
//   STACK_DEPTH: the entries of the traversal stack

#include "photon/geometry/box_query.cl"
#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/triangle.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

INLINE float mesh_safety(const Geometry *g, const Instance *s, const float3 point, float safety) {
    const float3 own = point_in_body(s, point);
    BoxQuery query = box_query(s->root, own - safety, own + safety);
    uint2 stack[STACK_DEPTH];
    for (int slot; (slot = next_item(g, &query, stack)) != NONE;) {
        const Triangle t = g->triangles[slot];
        safety = fmin(safety, triangle_safety(&t, own));
        query.low = own - safety;
        query.high = own + safety;
    }
    return safety;
}

kernel void measure_distances(global uchar *restrict distances, const DistanceGrid grid,
                              GEOMETRY_PARAMETERS) {
    const Geometry geometry = GEOMETRY, *g = &geometry;
    const float3 cell = (float3)(get_global_id(0), get_global_id(1), get_global_id(2));
    if (any(cell >= grid.size.xyz)) return;
    const float3 point = grid.low.xyz + (cell + 0.5f) / grid.low.w;
    float safety = UCHAR_MAX / PARTS_OF_CELL / grid.low.w;
    BoxQuery query = box_query(0, point - safety, point + safety);
    uint2 stack[STACK_DEPTH];
    for (int instance; (instance = next_instance(g, &query, stack)) != NONE;) {
        const Instance s = g->instances[instance];
        const Primitive primitive = g->primitives[instance];
        safety = is_mesh(g, instance) ? mesh_safety(g, &s, point, safety)
                                      : fmin(safety, safety_from(g, &s, &primitive, point, point));
        query.low = point - safety;
        query.high = point + safety;
    }
    const uint index = fma(fma(cell.z, grid.size.y, cell.y), grid.size.x, cell.x);
    distances[index] = convert_uchar_sat(safety * grid.low.w * PARTS_OF_CELL);
}
