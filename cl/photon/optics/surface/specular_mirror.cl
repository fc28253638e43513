// Specular reflection at a perfect mirror.

#include "photon/optics/direction.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// A mirror acts like an infinite index on the far side, whatever material is there.
INLINE float specular_mirror_index_ratio(const OpticalTables *optics, const SurfaceHit *hit,
                                         const Photon *p, const WavelengthBin bin) {
    return 0;
}

INLINE bool specular_mirror_reflect(Photon *p, const float3 normal, const float ratio,
                                    const uint4 bits) {
    set_direction(p, mirrored(p->direction, normal), mirrored(p->polarization, normal));
    return true;
}
