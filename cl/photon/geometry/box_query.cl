// Lists the items of a BVH whose boxes meet a given box.
//
// Expects:
//   FEW_INSTANCES: whether there are only a few exact shapes, which are faster to test in turn
//   LISTED: whether some of many parts are tested in turn
//   HAS_BVH: whether any instance is in the BVH

#include "photon/arithmetic.cl"
#include "photon/geometry/bvh.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// The caller may shrink the box between two items.
typedef struct {
    float3 low, high;
    uint2 nodes, items;  // the first of some siblings, and a mask of those still to visit
    int depth;
    int listed;  // how many of the instances that are tested in turn have come up
} BoxQuery;

INLINE BoxQuery box_query(const uint root, const float3 low, const float3 high) {
    const BoxQuery query = {low, high, (uint2)(root, 1u << 24), (uint2)0, 0, 0};
    return query;
}

INLINE int4 overlap(const uint lower, const uint upper, const float low, const float high) {
    return convert_float4(as_uchar4(lower)) <= high & convert_float4(as_uchar4(upper)) >= low;
}

INLINE uint children_in_box(const BvhNode *node, const BoxQuery *query) {
    const uint exponents = node->frame.w;
    const float3 scale =
        as_float3((uint3)(exponents << 23, exponents << 15, exponents << 7) & 0x7F800000);
    const float3 corner = as_float3(node->frame.xyz);
    const float3 low = (query->low - corner) / scale, high = (query->high - corner) / scale;
    const int4 first = overlap(node->x.x, node->x.z, low.x, high.x) &
                       overlap(node->y.x, node->y.z, low.y, high.y) &
                       overlap(node->z.x, node->z.z, low.z, high.z);
    const int4 second = overlap(node->x.y, node->x.w, low.x, high.x) &
                        overlap(node->y.y, node->y.w, low.y, high.y) &
                        overlap(node->z.y, node->z.w, low.z, high.z);
    return mask_of(node->family.z, 0, first) | mask_of(node->family.w, 0, second);
}

// Returns NONE after the last item. `stack` is as deep as that of `trace`.
INLINE int next_item(const Geometry *g, BoxQuery *query, uint2 *stack) {
    while (!query->items.y) {
        if (!(query->nodes.y & INNER_NODES)) {
            if (query->depth == 0) return NONE;
            query->nodes = stack[--query->depth];
        }
        uint waiting = query->nodes.y;
        const uint child = take_highest(&waiting) & 7, first = query->nodes.x;
        if (waiting & INNER_NODES) stack[query->depth++] = (uint2)(first, waiting);
        const BvhNode node = g->nodes[first + popcount(waiting & ((1u << child) - 1))];
        const uint mask = children_in_box(&node, query);
        query->nodes = (uint2)(node.family.x, (mask & INNER_NODES) | node.frame.w >> 24);
        query->items = (uint2)(node.family.y, mask & ~INNER_NODES);
    }
    uint waiting = query->items.y;
    const int item = query->items.x + take_highest(&waiting);
    query->items.y = waiting;
    return item;
}

// The same for a query of the root 0, whose items are the instances. Those that are tested in turn
// all come first, wherever they are.
INLINE int next_instance(const Geometry *g, BoxQuery *query, uint2 *stack) {
    const int listed = (FEW_INSTANCES ? 0 : g->first_listed) + query->listed;
    if ((FEW_INSTANCES || LISTED) && listed < g->instance_count) {
        query->listed++;
        return listed;
    }
    return HAS_BVH ? next_item(g, query, stack) : NONE;
}

// Whether the query's box may meet the part of an instance that has just come up. The other
// instances of a listed part are then passed over, at the same time in all lanes.
INLINE bool meets_part(const Geometry *g, const int instance, BoxQuery *query) {
    if (!LISTED || instance < g->first_listed) return true;
    global const float4 *box = box_of_listed(g, instance);
    query->listed += (int)box[0].w - 1;
    return greatest(fmax(box[0].xyz - query->high, query->low - box[1].xyz)) <= 0;
}
