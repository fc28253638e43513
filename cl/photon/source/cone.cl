// A source that is uniform in solid angle within a cone. Its aperture is a rectangle if `detail` is
// set, and otherwise a disc.

#include "photon/photon.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

INLINE void sample_cone(const Lamp *lamp, global const float *distributions,
                        const uint4 position_bits, const uint4 direction_bits, Photon *p) {
    const float3 at = lamp->detail ? 2 * uniform_in_unit_cube(position_bits) - 1
                                   : uniform_in_cylinder(position_bits);
    p->position += scaled_to_lamp(lamp, at);
    const float3 axis = lamp->direction.xyz;
    const float versine = lamp->direction.w * uniform_from(direction_bits.x);
    p->direction = along((1 - versine) * axis, sqrt(versine * (2 - versine)),
                         perpendicular_to(axis, uniform_from(direction_bits.y)));
}
