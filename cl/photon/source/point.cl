// An isotropic point source.

#include "photon/photon.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

INLINE void sample_point(const Lamp *lamp, global const float *distributions,
                         const uint4 position_bits, const uint4 direction_bits, Photon *p) {
    p->direction = isotropic(direction_bits.x, direction_bits.y);
}
