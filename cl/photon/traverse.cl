// The nearest triangle along a ray, in a two-level tree: solids above, each body's triangles below.
//
// Nodes are the compressed eight-wide ones of Ylitie, Karras and Laine, HPG 2017. The triangle test
// is watertight as in Woop, Benthin and Wald, J. Comput. Graph. Tech. 2, 65 (2013). Nothing here is
// a length: every tolerance is a bound on rounding, a multiple of ROUNDING times a coordinate.

typedef struct {
    uint4 frame;   // the lowest corner; the three scales' exponents, and the mask of inner nodes
    uint4 family;  // the first inner child; the first leaf item; a byte on each child
    uint4 x, y, z; // eight lower planes, then eight upper planes, a byte each
} Node;

// The last components are the unit normal.
typedef struct {
    float4 a, b, c;
} Triangle;

typedef struct {
    float4 axes[3];  // the body's axes in the scene; the last components are its position there
    uint root;
    uint first_side;
    int solid;
    float slack;     // the size of the coordinates that round on the way into the body's frame
} Instance;

#define GEOMETRY_PARAMETERS \
    global const Node *restrict nodes, global const Triangle *restrict triangles, \
    global const Instance *restrict instances, const float4 frame
#define GEOMETRY {nodes, triangles, instances, frame.xyz, frame.w}

typedef struct {
    global const Node *nodes;
    global const Triangle *triangles;
    global const Instance *instances;
    float3 origin;
    float extent;  // bounds the sum of the coordinates of any vertex, slack included
} Geometry;

typedef struct {
    float3 origin;
    float3 direction;
    float3 inverse;
    float3 shear[2];  // map a vector to a plane in which the ray is a point
    uint octant;      // in each byte: 4, 2 and 1 for the axes along which it does not descend
} Ray;

typedef struct {
    float distance;
    int triangle;    // its slot, or -1
    int instance;
    float limit;     // whatever the rounding, nothing beyond this is met first
    float entering;  // and no front face is met before this,
    float leaving;   // and no back face before this
    bool crowded;    // the ray's end is within rounding of a triangle
} Hit;

// Every triangle that a ray crosses, for a caller who wants more than the nearest.
#define MOST_CROSSINGS 6
typedef struct {
    int count;
    int triangle[MOST_CROSSINGS], instance[MOST_CROSSINGS];
    bool entering[MOST_CROSSINGS];
} Crossings;

// Rounding may have put a front face and a back face in the wrong order, as on a silhouette.
INLINE bool is_ambiguous(const Hit *hit) {
    return hit->triangle >= 0 && fmax(hit->entering, hit->leaving) <= hit->limit;
}

INLINE float3 position_of(const Instance *s) {
    return (float3)(s->axes[0].w, s->axes[1].w, s->axes[2].w);
}

INLINE float3 into_body(const Instance *s, const float3 v) {
    return (float3)(inner(s->axes[0].xyz, v), inner(s->axes[1].xyz, v), inner(s->axes[2].xyz, v));
}

INLINE float3 out_of_body(const Instance *s, const float3 v) {
    return along(along(v.x * s->axes[0].xyz, v.y, s->axes[1].xyz), v.z, s->axes[2].xyz);
}

INLINE float3 normal_of(const Triangle *t) { return (float3)(t->a.w, t->b.w, t->c.w); }

// How far from a triangle's plane a point must be for its side to be beyond doubt. Taking each axis
// by itself keeps this small for thin layers.
INLINE float doubt_of(const Triangle *t, const float slack) {
    const float3 largest = fmax(fabs(t->a.xyz), fmax(fabs(t->b.xyz), fabs(t->c.xyz)));
    return ROUNDING * (inner(fabs(normal_of(t)), largest) + slack);
}

INLINE Ray make_ray(const float3 origin, const float3 d) {
    const float3 inverse = 1 / copysign(fmax(fabs(d), 1e-20f), d), size = fabs(d);
    const bool by_x = size.x >= fmax(size.y, size.z), by_y = !by_x && size.y >= size.z;
    const float3 slope = -d * (by_x ? inverse.x : by_y ? inverse.y : inverse.z);
    const Ray ray = {
        origin,
        d,
        inverse,
        {by_x   ? (float3)(slope.y, 1, 0)
         : by_y ? (float3)(1, slope.x, 0)
                : (float3)(1, 0, slope.x),
         by_x   ? (float3)(slope.z, 0, 1)
         : by_y ? (float3)(0, slope.z, 1)
                : (float3)(0, 1, slope.y)},
        (inverse.x < 0 ? 0 : 0x04040404) | (inverse.y < 0 ? 0 : 0x02020202) |
            (inverse.z < 0 ? 0 : 0x01010101),
    };
    return ray;
}

// Four bytes as numbers, each PLANE_BIAS + byte / PLANE_UNIT.
#ifdef __NV_CL_C_VERSION
#define PLANE_UNIT 32768.0f
#define PLANE_BIAS 1.0f
// Moving each byte into the mantissa of 1 is faster than converting it, by an instruction that
// OpenCL C has no word for.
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

// The children that the ray meets: leaf items in the low 24 bits, and inner nodes in the high 8,
// the nearest highest.
INLINE uint intersect_node(const Node *node, const Ray *ray, const float limit) {
    const uint exponents = node->frame.w;
    const float3 scale =
        as_float3((uint3)(exponents << 23, exponents << 15, exponents << 7) & 0x7F800000);
    const float3 step = scale * ray->inverse * PLANE_UNIT;
    const float3 corner = (as_float3(node->frame.xyz) - ray->origin) * ray->inverse;
    // Boxes are padded for the rounding of their own coordinates. This is for that of the distance.
    const float3 base = along(corner, -PLANE_BIAS, step);
    const float3 early = along(base, -2 * ROUNDING, fabs(base)),
                 late = along(base, 2 * ROUNDING, fabs(base));
    const uint4 x = ray->inverse.x < 0 ? node->x.zwxy : node->x;
    const uint4 y = ray->inverse.y < 0 ? node->y.zwxy : node->y;
    const uint4 z = ray->inverse.z < 0 ? node->z.zwxy : node->z;

    uint met = 0;
#pragma unroll
    for (int second = 0; second < 2; second++) {
        const float4 near = fmax(fmax(fma(planes(second ? x.y : x.x), step.x, early.x),
                                      fma(planes(second ? y.y : y.x), step.y, early.y)),
                                 fmax(fma(planes(second ? z.y : z.x), step.z, early.z), 0.0f));
        const float4 far = fmin(fmin(fma(planes(second ? x.w : x.z), step.x, late.x),
                                     fma(planes(second ? y.w : y.z), step.y, late.y)),
                                fmin(fma(planes(second ? z.w : z.z), step.z, late.z), limit));
        // A child's byte holds its bits of the mask in the top three, and their place in the low
        // five. Inner nodes have places from 24 on, which the octant puts in order of distance.
        const uint kinds = second ? node->family.w : node->family.z;
        const uint inner_nodes = ((kinds & kinds << 1) >> 4 & 0x01010101) * 7;
        const uint places = kinds ^ (ray->octant & inner_nodes), bits = kinds >> 5 & 0x07070707;
        const uint4 bytes = (uint4)(0, 8, 16, 24);
        const uint4 masks = ((uint4)bits >> bytes & 255) << ((uint4)places >> bytes);
        const uint4 hits = select((uint4)0, masks, near <= far);
        met |= hits.x | hits.y | hits.z | hits.w;
    }
    return met;
}

// Whether the point at `reach` along the ray is too close to the triangle to start a ray from.
INLINE bool crowds(const Triangle *t, const Ray *ray, const float reach, const float gap,
                   const float slack) {
    const float3 rounded = along(fabs(t->a.xyz - ray->origin), reach, fabs(ray->direction));
    const float doubt = fma(ROUNDING, inner(fabs(normal_of(t)), rounded), doubt_of(t, slack));
    const float3 end = along(ray->origin, reach, ray->direction);
    const float3 low = fmin(t->a.xyz, fmin(t->b.xyz, t->c.xyz)),
                 high = fmax(t->a.xyz, fmax(t->b.xyz, t->c.xyz));
    const float3 outside = fmax(low - end, end - high) - ROUNDING * (rounded + fabs(end));
    return gap <= doubt && fmax(outside.x, fmax(outside.y, outside.z)) <= doubt;
}

INLINE void intersect_triangle(const Geometry *g, const int slot, const int instance,
                               const Ray *ray, const float reach, const bool stops, Hit *hit,
                               Crossings *all) {
    const Triangle t = g->triangles[slot];
    const float3 a = t.a.xyz - ray->origin, b = t.b.xyz - ray->origin, c = t.c.xyz - ray->origin;
    const float height = inner(normal_of(&t), a), cosine = inner(normal_of(&t), ray->direction);
    if (stops) {
        const float gap = fabs(fma(-reach, cosine, height));
        if (gap <= 8 * ROUNDING * (g->extent + reach)) {
            hit->crowded |= crowds(&t, ray, reach, gap, g->instances[instance].slack);
        }
    }

    // A vertex lands on the same point for every triangle that has it, and without fma an edge's
    // area only changes sign between its two triangles. So no ray slips between them.
    const float3 x =
        (float3)(inner(a, ray->shear[0]), inner(b, ray->shear[0]), inner(c, ray->shear[0]));
    const float3 y =
        (float3)(inner(a, ray->shear[1]), inner(b, ray->shear[1]), inner(c, ray->shear[1]));
    const float3 areas = x * y.yzx - y * x.yzx;
    const bool negative = fmin(areas.x, fmin(areas.y, areas.z)) < 0;
    const bool positive = fmax(areas.x, fmax(areas.y, areas.z)) > 0;
    if (negative == positive) return;

    // Seen almost edge on, the plane says little about the distance, but the corners still do.
    const float3 depths =
        (float3)(inner(a, ray->direction), inner(b, ray->direction), inner(c, ray->direction));
    const float first = fmin(depths.x, fmin(depths.y, depths.z)),
                last = fmax(depths.x, fmax(depths.y, depths.z));
    const float secant = 1 / cosine, distance = fmin(fmax(height * secant, first), last);
    if (!(distance > 0 && distance < reach)) return;
    if (all) {
        if (all->count == MOST_CROSSINGS) return;
        all->triangle[all->count] = slot;
        all->instance[all->count] = instance;
        all->entering[all->count++] = cosine < 0;
        return;
    }

    const float3 rounded = along(fabs(a), distance, fabs(ray->direction));
    const float error = fmin(inner(fabs(normal_of(&t)), rounded) * fabs(secant) * ROUNDING,
                             fma(ROUNDING, distance, last - first));
    hit->limit = fmin(hit->limit, distance + error);
    if (cosine < ROUNDING) hit->entering = fmin(hit->entering, distance - error);
    if (cosine > -ROUNDING) hit->leaving = fmin(hit->leaving, distance - error);
    if (distance < hit->distance) {
        hit->distance = distance;
        hit->triangle = slot;
        hit->instance = instance;
    }
}

#define INNER_NODES 0xFF000000u

INLINE int take_highest(uint *bits) {
    const int highest = 31 - clz(*bits);
    *bits ^= 1u << highest;
    return highest;
}

// Looks as far as `reach`. If a new ray is to start there, `stops` asks whether that is safe.
INLINE Hit trace_all(const Geometry *g, const float3 origin, const float3 direction,
                     const float reach, const bool stops, Crossings *all) {
    Hit hit = {reach, -1, -1, reach, INFINITY, INFINITY, false};
    Ray ray = make_ray(origin, direction);
    // An entry is the first of some siblings, and a mask of those still to visit.
    uint2 stack[STACK_DEPTH], nodes = (uint2)(0, 1u << 31);
    int depth = 0, instance = -1, depth_at_entry = -1;
    while (true) {
        uint2 items = nodes;
        if (nodes.y & INNER_NODES) {
            uint waiting = nodes.y;
            const uint child = (take_highest(&waiting) ^ ray.octant) & 7;
            if (waiting & INNER_NODES) stack[depth++] = (uint2)(nodes.x, waiting);
            const Node node = g->nodes[nodes.x + popcount(waiting & ((1u << child) - 1))];
            const uint met = intersect_node(&node, &ray, hit.limit);
            nodes = (uint2)(node.family.x, (met & INNER_NODES) | node.frame.w >> 24);
            items = (uint2)(node.family.y, met & ~INNER_NODES);
        } else {
            nodes.y = 0;
        }

        uint waiting = items.y;
        if (instance >= 0) {
            while (waiting) {
                const int slot = items.x + take_highest(&waiting);
                intersect_triangle(g, slot, instance, &ray, reach, stops, &hit, all);
            }
        } else if (waiting) {
            instance = items.x + take_highest(&waiting);
            if (nodes.y & INNER_NODES) stack[depth++] = nodes;
            if (waiting) stack[depth++] = (uint2)(items.x, waiting);
            depth_at_entry = depth;
            const Instance solid = g->instances[instance];
            ray = make_ray(into_body(&solid, origin - position_of(&solid)),
                           into_body(&solid, direction));
            nodes = (uint2)(solid.root, 1u << 31);
        }

        if (nodes.y & INNER_NODES) continue;
        if (depth == 0) return hit;
        if (depth == depth_at_entry) {
            instance = depth_at_entry = -1;
            ray = make_ray(origin, direction);
        }
        nodes = stack[--depth];
    }
}

INLINE Hit trace(const Geometry *g, const float3 origin, const float3 direction, const float reach,
                 const bool stops) {
    return trace_all(g, origin, direction, reach, stops, 0);
}
