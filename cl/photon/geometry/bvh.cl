// Traverses the two-level bounding volume hierarchy (BVH) to find the nearest hit along a ray. The
// traversal is that of Ylitie, Karras and Laine, HPG 2017.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   STACK_DEPTH: the entries of the traversal stack
//   MESHES: whether any primitive is a mesh
//   FEW_INSTANCES: whether there are only a few exact shapes, which are faster to test in turn
//   LISTED: whether some of many parts are tested in turn, if the ray meets their boxes
//   BOOLEANS: whether any part is a boolean of primitives
//   MAX_OPERANDS: the most primitives of a SMALL_BOOLEAN
//   END_OF_FORMULA: the last term of a formula, whose operators are negative too
//   HAS_BVH: whether any instance is in the BVH
//   DISTANT: whether any primitive is tiny beside the scene

#include "photon/arithmetic.cl"
#include "photon/geometry/boolean.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/primitives/triangle.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"
#include "photon/warp.cl"

// Converts four bytes to floats, each PLANE_BIAS + byte / PLANE_UNIT.
#ifdef __NV_CL_C_VERSION
#define PLANE_UNIT 32768.0f
#define PLANE_BIAS 1.0f
// Moving each byte into the mantissa of 1.0 is faster than converting it. OpenCL C has no built-in
// for that instruction.
INLINE float4 planes(const uint bytes) {
    uint4 r;
    asm("prmt.b32 %0, %1, 0x3F800000, 0x7604;" : "=r"(r.x) : "r"(bytes));
    asm("prmt.b32 %0, %1, 0x3F800000, 0x7614;" : "=r"(r.y) : "r"(bytes));
    asm("prmt.b32 %0, %1, 0x3F800000, 0x7624;" : "=r"(r.z) : "r"(bytes));
    asm("prmt.b32 %0, %1, 0x3F800000, 0x7634;" : "=r"(r.w) : "r"(bytes));
    return as_float4(r);
}
#else
#define PLANE_UNIT 1.0f
#define PLANE_BIAS 0.0f
INLINE float4 planes(const uint bytes) { return convert_float4(as_uchar4(bytes)); }
#endif

// The bits of the distances to four planes. Those of positive numbers have the same order, and some
// GPUs find the least of three integers in one instruction.
INLINE int4 bits_at(const uint bytes, const float step, const float first) {
    return as_int4(fma(planes(bytes), step, first));
}

// The mask of those of four children that are `chosen`. A child's byte holds its mask bits in the
// top three bits, and their position in the low five. Inner nodes have positions from 24 on, which
// the octant sorts by distance.
INLINE uint mask_of(const uint kinds, const uint octant, const int4 chosen) {
    const uint inner_nodes = ((kinds & kinds << 1) >> 4 & 0x01010101) * 7;
    const uint places = kinds ^ (octant & inner_nodes), bits = kinds >> 5 & 0x07070707;
    const uint4 bytes = (uint4)(0, 8, 16, 24);
    const uint4 masks = ((uint4)bits >> bytes & 255) << ((uint4)places >> bytes);
    const uint4 hits = select((uint4)0, masks, chosen);
    return hits.x | hits.y | hits.z | hits.w;
}

// Returns a mask of the children that the ray hits. Leaf items are in the low 24 bits, and inner
// nodes in the high 8, with the nearest highest.
INLINE uint intersect_node(const BvhNode *node, const Ray *ray, const float limit) {
    const uint exponents = node->frame.w;
    const float3 scale =
        as_float3((uint3)(exponents << 23, exponents << 15, exponents << 7) & 0x7F800000);
    const float3 step = scale * ray->inverse * PLANE_UNIT;
    const float3 corner = (as_float3(node->frame.xyz) - ray->origin) * ray->inverse;
    // The host pads the boxes for the rounding of their coordinates. This margin covers the
    // rounding of the distance.
    const float3 base = along(corner, -PLANE_BIAS, step);
    const float3 early = along(base, -2 * ROUNDING, fabs(base)),
                 late = along(base, 2 * ROUNDING, fabs(base));
    const uint4 x = ray->inverse.x < 0 ? node->x.zwxy : node->x;
    const uint4 y = ray->inverse.y < 0 ? node->y.zwxy : node->y;
    const uint4 z = ray->inverse.z < 0 ? node->z.zwxy : node->z;

    uint mask = 0;
#pragma unroll
    for (int second = 0; second < 2; second++) {
        // Oclgrind gets `min` and `max` of a vector and a scalar wrong.
        const int4 near = max(max(max(bits_at(second ? x.y : x.x, step.x, early.x),
                                      bits_at(second ? y.y : y.x, step.y, early.y)),
                                  bits_at(second ? z.y : z.x, step.z, early.z)),
                              (int4)0);
        const int4 far = min(min(min(bits_at(second ? x.w : x.z, step.x, late.x),
                                     bits_at(second ? y.w : y.z, step.y, late.y)),
                                 bits_at(second ? z.w : z.z, step.z, late.z)),
                             (int4)as_int(limit));
        mask |= mask_of(second ? node->family.w : node->family.z, ray->octant, near <= far);
    }
    return mask;
}

#define INNER_NODES 0xFF000000u

INLINE int take_highest(uint *bits) {
    const int highest = 31 - clz(*bits);
    *bits ^= 1u << highest;
    return highest;
}

INLINE void note_distant(const Geometry *g, const int instance, const float3 origin,
                         const float3 direction, Hit *hit) {
    global const Primitive *primitive = g->primitives + instance;
    hit->horizon = fmin(hit->horizon,
                        horizon_for(primitive->center.xyz, primitive->radius, origin, direction));
}

INLINE bool is_in_small_boolean(const Geometry *g, const int instance) {
    return BOOLEANS && g->sides[g->instances[instance].first_side].flags & SMALL_BOOLEAN;
}

// For an exact instance, or for the whole of the small boolean that it is in.
INLINE void intersect_part(const Geometry *g, const int instance, const float3 origin,
                           const float3 direction, const float reach, const bool check_end,
                           Hit *hit) {
    const bool is_boolean = is_in_small_boolean(g, instance);
    const uint formula = is_boolean ? g->sides[g->instances[instance].first_side].formula : 0;
    float3 crossings[MAX_OPERANDS];
    for (uint n = formula, count = 0;; n++) {
        const int term = is_boolean ? g->lists[n] : instance;
        if (term == END_OF_FORMULA) break;
        if (term < 0) continue;
        if (DISTANT) note_distant(g, term, origin, direction, hit);
        const float3 found =
            intersect_exact(g, term, origin, direction, reach, check_end, is_boolean, hit);
        if (!is_boolean) return;
        crossings[count++] = found;
    }
    intersect_boolean(g, formula, crossings, reach, hit);
}

// Finds the nearest hit within `reach`. With `check_end` it also reports whether the ray's end is
// too near a face to start a new ray.
INLINE Hit trace(const Geometry *g, const float3 origin, const float3 direction, const float reach,
                 const bool check_end) {
    Hit hit = no_hit(reach);
    if (FEW_INSTANCES) {
        for (int instance = 0; instance < g->instance_count; instance++) {
            if (DISTANT) note_distant(g, instance, origin, direction, &hit);
            intersect_exact(g, instance, origin, direction, reach, check_end, false, &hit);
        }
        return hit;
    }
    const float3 inverse = inverse_of(direction);
    for (int instance = g->first_listed; LISTED && instance < g->instance_count;) {
        global const float4 *box = box_of_listed(g, instance);
        const float2 span = box_span(box[0].xyz, box[1].xyz, origin, inverse);
        if (fmax(span.x, 0.0f) * (1 - 4 * ROUNDING) <= fmin(span.y, hit.limit))
            intersect_part(g, instance, origin, direction, reach, check_end, &hit);
        instance += (int)box[0].w;
    }
    if (!HAS_BVH) return hit;
    Ray ray = make_ray(origin, direction);
    const float end_zone = kept(check_end ? 8 * ROUNDING * (g->extent + reach) : -1);
    // A stack entry holds the first of some siblings, and a mask of those still to visit.
    uint2 stack[STACK_DEPTH], nodes = (uint2)(0, 1u << 31), items = 0;
    int depth = 0, instance = -1, depth_at_entry = -1;
    uint last_side = UINT_MAX;
    while (true) {
        if (!items.y && nodes.y & INNER_NODES) {
            uint waiting = nodes.y;
            const uint child = (take_highest(&waiting) ^ ray.octant) & 7;
            if (waiting & INNER_NODES) stack[depth++] = (uint2)(nodes.x, waiting);
            const BvhNode node = g->nodes[nodes.x + popcount(waiting & ((1u << child) - 1))];
            const uint mask = intersect_node(&node, &ray, hit.limit);
            nodes = (uint2)(node.family.x, (mask & INNER_NODES) | node.frame.w >> 24);
            items = (uint2)(node.family.y, mask & ~INNER_NODES);
        } else if (!items.y) {
            items = nodes;
            nodes.y = 0;
        }

        uint waiting = items.y;
        // Lanes wait until enough of them have triangles, which changes no ray's order of tests.
        // The vote also keeps NVIDIA's compiler from splitting this loop, which costs a fifth.
        const bool has_triangles = MESHES && instance >= 0 && waiting;
        if (is_common(has_triangles, 3) && has_triangles) {
            while (waiting) {
                const int slot = items.x + take_highest(&waiting);
                intersect_triangle(g, slot, instance, &ray, reach, end_zone, &hit);
            }
        }
        while (waiting && instance < 0) {
            const int next = items.x + take_highest(&waiting);
            if (!is_mesh(g, next)) {
                // A boolean comes up once for each of its primitives.
                const uint side = g->instances[next].first_side;
                if (!(is_in_small_boolean(g, next) && side == last_side))
                    intersect_part(g, next, origin, direction, reach, check_end, &hit);
                last_side = side;
                continue;
            }
            if (DISTANT) note_distant(g, next, origin, direction, &hit);
            instance = next;
            if (nodes.y & INNER_NODES) stack[depth++] = nodes;
            if (waiting) stack[depth++] = (uint2)(items.x, waiting);
            waiting = 0;
            depth_at_entry = depth;
            const Instance solid = g->instances[instance];
            ray = make_ray(point_in_body(&solid, origin), into_body(&solid, direction));
            nodes = (uint2)(solid.root, 1u << 31);
        }
        items.y = waiting;

        if (waiting | (nodes.y & INNER_NODES)) continue;
        if (depth == 0) return hit;
        if (MESHES && depth == depth_at_entry) {
            instance = depth_at_entry = -1;
            ray = make_ray(origin, direction);
        }
        nodes = stack[--depth];
    }
}
