// A source that is uniform in solid angle within a cone, from any aperture.

#include "photon/photon.cl"
#include "photon/source/aperture.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

INLINE void sample_cone(const Lamp *lamp, global const float *distributions,
                        const uint4 position_bits, const uint4 direction_bits, Photon *p) {
    p->position += point_in_aperture(lamp, distributions, position_bits);
    const float3 axis = lamp->direction.xyz;
    const float versine = lamp->direction.w * uniform_from(direction_bits.x);
    p->direction = along((1 - versine) * axis, sqrt(versine * (2 - versine)),
                         perpendicular_to(axis, uniform_from(direction_bits.y)));
}
