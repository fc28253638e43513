// The boundary between two dielectrics, polished or ground.

#include "photon/optics/surface/fresnel.cl"
#include "photon/optics/surface/ground_interface.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/surface/reflectivity.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

INLINE float dielectric_interact(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                                 const WavelengthBin bin) {
    if (hit->beyond == p->medium || is_opaque(optics, hit->beyond)) return FAR_SIDE;
    const Chances chances = chances_at(optics, hit, p, bin, hit->normal);
    const float side = try_chances(&chances, p, hit->bits.zw);
    if (side != NEAR_SIDE) return side;
    const float ratio = fresnel_index_ratio(optics, hit, p, bin);
    // The specular share of the reflection is that of Bennett and Porteus, JOSA 51, 123 (1961).
    const float phase = 4 * M_PI_F * parameters_of(optics, hit)->rms_roughness * hit->index *
                        fma_dot(p->direction, hit->normal) * FAST_INVERSE(p->wavelength);
    const bool is_diffuse = ratio > 1 && uniform_left_over(hit->bits) >= FAST_EXP(-phase * phase);
    const GroundInterface interface = {hit->normal, ratio, is_diffuse};
    return cross_ground_interface(optics, hit, p, bin, interface);
}
