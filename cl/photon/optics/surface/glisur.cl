// The ground finish of GLISUR.

#include "photon/photon.cl"
#include "photon/vector.cl"

// The face's normal, plus a point that is uniform in a ball of the radius `smear`.
INLINE float3 glisur_facet(const float smear, const float3 normal, const uint4 bits) {
    return unit(along(normal, smear * cbrt(uniform_from(bits.z)), isotropic(bits.x, bits.y)));
}
