// The geometry's buffers: a BVH over instances, which are the placed primitives, and a BVH over the
// triangles of each mesh.
//
// Expects:
//   ROTATED: whether any instance's axes differ from the scene's
//   LABELS: whether any primitive is a label grid

#include "photon/geometry/volumes.cl"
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

// The data of a triangle that is read only after a hit.
typedef struct {
    uint part;     // among its body's parts
    int number;    // among its body's triangles
    float margin;  // this far from the edges, an offset point is clear of the neighbours
    uint normals;  // the offset of the normals at its corners, or 0 if it is flat
} TriangleInfo;

// One placement of a primitive. All plain meshes of a body are one primitive.
typedef struct {
    float4 axes[3];  // the rows of the map into its own frame; the w components are its position
    uint root;       // of a mesh's BVH
    uint first_side;
    int solid;
    float transform_extent;  // the magnitude of the coordinates that the transform rounds
} Instance;

#define MESH_KIND 0

// The rest of an instance, in its own frame.
typedef struct {
    float4 low;   // of its box; w is the length that a unit has at least
    float4 high;  // w is how many metres from its surface a flight must end to need no ray
    int kind;
    uint data;      // the offset of its records or cells
    uint count;     // of its records
    float radius;   // in metres, of a sphere around it
    float4 center;  // of that sphere, in the scene's frame, and in w whether it has a seam
} Primitive;

#define GEOMETRY_PARAMETERS                                                                     \
    global const BvhNode *restrict nodes, global const Triangle *restrict triangles,            \
        global const TriangleInfo *restrict triangle_info,                                      \
        global const Instance *restrict instances, global const Primitive *restrict primitives, \
        const int4 listed, global const float4 *restrict vectors,                               \
        global const ushort *restrict cells, global const Sides *restrict sides,                \
        global const Volume *restrict volumes,                                                  \
        global const VolumeOptics *restrict volume_optics, global const int *restrict lists,    \
        const float4 frame
#define GEOMETRY                                                                               \
    {nodes, triangles, triangle_info, instances, primitives,    listed.x, listed.y,  listed.z, \
     vectors, cells,   sides,         volumes,   volume_optics, lists,    frame.xyz, frame.w}

typedef struct {
    global const BvhNode *nodes;
    global const Triangle *triangles;
    global const TriangleInfo *triangle_info;
    global const Instance *instances;
    global const Primitive *primitives;
    // The instances from `first_listed` on are in no BVH, and are tested in turn. With LISTED, each
    // has two `vectors` from `first_box` on: the corners of its part's box, with the number of that
    // part's instances in w.
    int first_listed, instance_count, first_box;
    global const float4 *vectors;  // bands of profiles, planes of polyhedra and smooth normals
    global const ushort *cells;    // of label grids
    global const Sides *sides;
    global const Volume *volumes;
    global const VolumeOptics *volume_optics;
    global const int *lists;  // the formulas of booleans, and the bounds and borders of volumes
    float3 origin;
    float extent;  // bounds the sum of the coordinates of any vertex, `transform_extent` included
} Geometry;

INLINE global const float4 *box_of_listed(const Geometry *g, const int listed) {
    return g->vectors + g->first_box + 2 * (listed - g->first_listed);
}

INLINE float3 position_of(const Instance *s) {
    return (float3)(s->axes[0].w, s->axes[1].w, s->axes[2].w);
}

INLINE float3 into_body(const Instance *s, const float3 v) {
    if (!ROTATED) return (float3)(s->axes[0].x, s->axes[1].y, s->axes[2].z) * v;
    return (float3)(fma_dot(s->axes[0].xyz, v), fma_dot(s->axes[1].xyz, v),
                    fma_dot(s->axes[2].xyz, v));
}

INLINE float3 point_in_body(const Instance *s, const float3 point) {
    return into_body(s, point - position_of(s));
}

// The transpose of `into_body`. It takes normals back to the scene, and also points if the map is
// rigid, as a mesh's is.
INLINE float3 out_of_body(const Instance *s, const float3 v) {
    if (!ROTATED) return into_body(s, v);
    return along(along(v.x * s->axes[0].xyz, v.y, s->axes[1].xyz), v.z, s->axes[2].xyz);
}

// Whether a volume is a label of a grid. That grid is then the first of its bounds.
INLINE bool is_label(const Geometry *g, const int volume) {
    return LABELS && volume != DOMAIN_VOLUME && g->volumes[volume].host != volume;
}

INLINE Place place_of(const Geometry *g, const int volume) {
    const Place place = {volume, g->volumes[volume].medium};
    return place;
}

// A grid's labels count from 1, and their volumes follow each other from `first_volume` on.
INLINE Place place_of_label(const Geometry *g, const int first_volume, const int label) {
    return place_of(g, first_volume + label - 1);
}
