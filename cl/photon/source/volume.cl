// An isotropic source that fills a ball if `detail` is set, and otherwise a cylinder. For any other
// shape the half axes are zero, and shape_volume.cl places the photons afterwards.

#include "photon/photon.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

INLINE void sample_volume(const Lamp *lamp, global const float *distributions,
                          const uint4 position_bits, const uint4 direction_bits, Photon *p) {
    const float3 at = lamp->detail ? cbrt(uniform_from(position_bits.z)) *
                                         isotropic(position_bits.x, position_bits.y)
                                   : uniform_in_cylinder(position_bits);
    p->position += scaled_to_lamp(lamp, at);
    p->direction = isotropic(direction_bits.x, direction_bits.y);
}
