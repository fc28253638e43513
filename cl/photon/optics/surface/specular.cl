// Dispatches to the surface models that act on a plane. That plane is the face itself, or one
// microfacet of a rough face.
//
// Expects:
//   SPECULAR_MODELS: applies a macro to each specular model other than the Fresnel interface

#include "photon/optics/surface/fresnel.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

#define SPECULAR_TAG(model) model##_tag,
typedef enum { SPECULAR_MODELS(SPECULAR_TAG) fresnel_tag } SpecularModel;

// The refractive index on the photon's side over that on the far side. At 1 the photon passes.
INLINE float index_ratio(const SpecularModel tag, const OpticalTables *optics,
                         const SurfaceHit *hit, const Photon *p, const WavelengthBin bin) {
#define INDEX_RATIO(model) \
    if (tag == model##_tag) return model##_index_ratio(optics, hit, p, bin);
    SPECULAR_MODELS(INDEX_RATIO)
    return fresnel_index_ratio(optics, hit, p, bin);
}

// Reflects or transmits the photon, and returns whether it was reflected.
INLINE bool reflect_at_plane(const SpecularModel tag, Photon *p, const float3 normal,
                             const float ratio, const uint4 bits) {
#define REFLECT(model) \
    if (tag == model##_tag) return model##_reflect(p, normal, ratio, bits);
    SPECULAR_MODELS(REFLECT)
    return fresnel_reflect(p, normal, ratio, bits);
}
