// A Lambertian emitter that shines from one side of a flat aperture.

#include "photon/optics/direction.cl"
#include "photon/photon.cl"
#include "photon/source/aperture.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

INLINE void sample_flat(const Lamp *lamp, global const float *distributions,
                        const uint4 position_bits, const uint4 direction_bits, Photon *p) {
    p->direction = cosine_weighted(lamp->direction.xyz, direction_bits.x, direction_bits.y);
    // The lamp may lie on a face of the scene, so the photon starts clear of that.
    p->position += along(point_in_aperture(lamp, distributions, position_bits), lamp->residual.w,
                         lamp->direction.xyz);
}
