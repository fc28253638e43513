// A collimated beam, which is a cone whose half angle is zero.

#include "photon/photon.cl"
#include "photon/source/cone.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

INLINE void sample_beam(const Lamp *lamp, global const float *distributions,
                        const uint4 position_bits, const uint4 direction_bits, Photon *p) {
    sample_cone(lamp, distributions, position_bits, direction_bits, p);
}
