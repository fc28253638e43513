// A metal, polished or ground. A reflectivity is tried once, and a complex index at every facet.

#include "photon/optics/surface/finish.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/surface/reflectivity.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

INLINE float metal_interact(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                            const WavelengthBin bin) {
    const Reflection way = sample_reflection(optics, hit, bin, uniform_left_over(hit->bits));
    const bool is_complex = has_complex_index(optics, hit);
    for (int n = 0; n < MAX_FACETS; n++) {
        const float3 facet =
            is_complex || way == LOBE ? sample_facet(optics, hit, p, hit->normal) : hit->normal;
        if (n == 0 || is_complex) {
            Chances chances = chances_at(optics, hit, p, bin, facet);
            if (n > 0) chances.transmittance = 0;
            const uint2 bits = n == 0 ? hit->bits.zw : next_bits(p, hit->seed).xy;
            const float side = try_chances(&chances, p, bits);
            if (side != NEAR_SIDE) return side;
        }
        reflect_by(way, p, hit->normal, facet, hit->seed);
        if (!HAS_FINISH || fma_dot(p->direction, hit->normal) > 0) return NEAR_SIDE;
    }
    return abort_on_face(p);
}
