// The directions from which a surface detects: within a numerical aperture, or on one side.
//
// Expects:
//   HAS_ACCEPTANCE: whether any surface limits them

#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/vector.cl"

// A face at right angles to the given side, such as a disc's rim, is not on it.
#define LEAST_FACING 1e-3f

// `direction` is that in which the photon has arrived. The distributions start with the rotation of
// each solid, by columns.
INLINE bool accepts(const OpticalTables *optics, const SurfaceHit *hit, const int solid,
                    const float3 direction) {
    if (!HAS_ACCEPTANCE || hit->surface == NONE) return true;
    global const SurfaceParameters *own = parameters_of(optics, hit);
    const float3 facing = (float3)(own->facing_x, own->facing_y, own->facing_z);
    float3 axis = hit->normal;
    if (any(facing != 0) && solid != NONE) {
        global const float *turn = optics->distributions + 9 * (size_t)solid;
        axis = facing.x * vload3(0, turn) + facing.y * vload3(1, turn) + facing.z * vload3(2, turn);
        if (fma_dot(axis, hit->normal) < LEAST_FACING || fma_dot(axis, direction) >= 0) return false;
    }
    const float3 across = hit->index * fma_cross(direction, axis);
    return own->aperture == 0 || fma_dot(across, across) <= own->aperture * own->aperture;
}
