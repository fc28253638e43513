// The geometry's buffers: a BVH over instances (the solids), and a BVH over each body's triangles.

#include "photon/vector.cl"

// A compressed eight-wide BVH node, as in Ylitie, Karras and Laine, HPG 2017.
typedef struct {
    uint4 frame;    // the lowest corner, the exponents of three scales, and the inner-node mask
    uint4 family;   // the first inner child, the first leaf item, and one byte per child
    uint4 x, y, z;  // eight lower planes, then eight upper planes, one byte each
} BvhNode;

// The w components of the corners hold the unit normal.
typedef struct {
    float4 a, b, c;
} Triangle;

// One placement of a body.
typedef struct {
    float4 axes[3];  // the body's axes in the scene; the w components are its position
    uint root;
    uint first_side;
    int solid;
    float transform_extent;  // the magnitude of the coordinates that the transform rounds
} Instance;

#define GEOMETRY_PARAMETERS                                                          \
    global const BvhNode *restrict nodes, global const Triangle *restrict triangles, \
        global const Instance *restrict instances, const float4 frame
#define GEOMETRY {nodes, triangles, instances, frame.xyz, frame.w}

typedef struct {
    global const BvhNode *nodes;
    global const Triangle *triangles;
    global const Instance *instances;
    float3 origin;
    float extent;  // bounds the sum of the coordinates of any vertex, `transform_extent` included
} Geometry;

INLINE float3 position_of(const Instance *s) {
    return (float3)(s->axes[0].w, s->axes[1].w, s->axes[2].w);
}

INLINE float3 into_body(const Instance *s, const float3 v) {
    return (float3)(fma_dot(s->axes[0].xyz, v), fma_dot(s->axes[1].xyz, v),
                    fma_dot(s->axes[2].xyz, v));
}

INLINE float3 out_of_body(const Instance *s, const float3 v) {
    return along(along(v.x * s->axes[0].xyz, v.y, s->axes[1].xyz), v.z, s->axes[2].xyz);
}
