// A scene as the kernels see it: its geometry, its optical tables and its domain.

#include "photon/geometry/domain.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/volumes.cl"
#include "photon/optics/tables.cl"
#include "photon/vector.cl"

#define WORLD_PARAMETERS                                                                  \
    GEOMETRY_PARAMETERS, global const float *restrict knots, const uint intervals,        \
        global const float8 *restrict tables,                                             \
        global const OpticalProperties *restrict properties,                              \
        global const float *restrict distributions, global const float4 *restrict voxels, \
        const float8 box, const int scene, const ulong seed
#define WORLD                                                       \
    {GEOMETRY,                                                      \
     {knots, intervals, tables, properties, distributions, voxels}, \
     {box.s012, box.s456, (int)box.s3, box.s7},                     \
     seed}

typedef struct {
    Geometry geometry;
    OpticalTables optics;
    Domain domain;
    ulong seed;
} World;

// The material at a point, for uses in which a rare mistake at a face does no harm.
INLINE int medium_around(const World *w, float3 point) {
    Place place;
    locate(&w->geometry, &point, PROBE_DIRECTION, &place);
    return ambient_place(&w->domain, place, point).medium;
}
