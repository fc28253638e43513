// A scene as the kernels see it: its geometry, its optical tables and its domain.

#include "photon/geometry/domain.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/ray_offset.cl"
#include "photon/optics/tables.cl"

// The materials and the surface of one part of one solid, as indices of optical tables.
typedef struct {
    int inside;
    int outside;
    int surface;
    float contact;  // other parts within this distance share its face; 0 if it touches none
    float volume;   // the smaller of two flush parts is inside; negative if it has no material
} Sides;

#define WORLD_PARAMETERS                                                                      \
    GEOMETRY_PARAMETERS, global const TriangleInfo *restrict triangle_info,                   \
        global const Sides *restrict sides, global const float *restrict knots,               \
        const uint intervals, global const float8 *restrict tables,                           \
        global const OpticalProperties *restrict properties,                                  \
        global const float *restrict distributions, global const float4 *restrict voxels,     \
        const float8 box, const int scene, const ulong seed
#define WORLD                                                                                 \
    {GEOMETRY, triangle_info, sides,                                                          \
     {knots, intervals, tables, properties, distributions, voxels},                           \
     {box.s012, box.s456, (int)box.s3, box.s7}, seed}

typedef struct {
    Geometry geometry;
    global const TriangleInfo *triangle_info;
    global const Sides *sides;
    OpticalTables optics;
    Domain domain;
    ulong seed;
} World;
