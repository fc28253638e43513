// Fresnel's equations on the facets of a finish. A photon may cross to and fro between them, until
// it heads away from the face on the side that it is on.
//
// Expects:
//   SPECULAR: a history bit

#include "photon/optics/surface/finish.cl"
#include "photon/optics/surface/fresnel.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

typedef struct {
    float3 normal;    // toward the photon
    float ratio;      // the index on that side over the index on the other
    bool is_diffuse;  // whether a reflection is Lambertian, unless the finish is UNIFIED
} GroundInterface;

// Returns the side of `own.normal` that the photon is then on, or ON_FACE if it is aborted.
INLINE float cross_ground_interface(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                                    const WavelengthBin bin, GroundInterface own) {
    float side = NEAR_SIDE;
    for (int n = 0; n < MAX_FACETS; n++) {
        const float3 facet = sample_facet(optics, hit, p, own.normal);
        const float3 direction = p->direction, polarization = p->polarization;
        const uint4 bits = next_bits(p, hit->seed);
        if (fresnel_reflect(p, facet, own.ratio, bits)) {
            const Reflection way = own.is_diffuse && !is_unified(optics, hit)
                                       ? LAMBERT
                                       : sample_reflection(optics, hit, bin, uniform_from(bits.x));
            if (way == LOBE) {
                p->history |= SPECULAR;
            } else {
                p->direction = direction;
                p->polarization = polarization;
                reflect_by(way, p, own.normal, facet, hit->seed);
            }
        } else {
            side = -side;
            own.normal = -own.normal;
            own.ratio = 1 / own.ratio;
        }
        if (!HAS_FINISH || fma_dot(p->direction, own.normal) > 0) return side;
    }
    return abort_on_face(p);
}
