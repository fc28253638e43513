// The chances that a boundary reflects, transmits or detects a photon.
//
// Expects:
//   DETECTED, SURFACE_ABSORBED: history bits
//   HAS_REFLECTIVITY: whether any surface gives such chances
//   HAS_COMPLEX_INDEX: whether any surface has a complex index

#include "photon/optics/surface/complex_index.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

typedef struct {
    float reflectivity, transmittance;
    float efficiency;  // the share of the absorbed photons that is detected
} Chances;

INLINE bool has_complex_index(const OpticalTables *optics, const SurfaceHit *hit) {
    return HAS_COMPLEX_INDEX && parameters_of(optics, hit)->complex_index;
}

// Only the reflectivity of a complex index depends on the facet.
INLINE Chances chances_at(const OpticalTables *optics, const SurfaceHit *hit, const Photon *p,
                          const WavelengthBin bin, const float3 facet) {
    global const SurfaceParameters *own = parameters_of(optics, hit);
    float4 values = (float4)(1, 0, 0, 0);
    if (HAS_REFLECTIVITY && own->chances) values = spectra_at(optics, hit, own->chances, bin);
    if (has_complex_index(optics, hit)) {
        const float2 index = spectra_at(optics, hit, own->complex_index, bin).xy;
        values.x = complex_reflectivity(p, facet, index / hit->index);
    }
    return (Chances){values.x, values.y, values.z};
}

// Returns NEAR_SIDE if the photon is still to be reflected, FAR_SIDE if it passes unbent, and
// ON_FACE if it has ended. Where the two chances exceed 1, the reflectivity comes first.
INLINE float try_chances(const Chances *chances, Photon *p, const uint2 bits) {
    const float draw = uniform_from(bits.x);
    if (draw < chances->reflectivity) return NEAR_SIDE;
    if (draw < chances->reflectivity + chances->transmittance) return FAR_SIDE;
    p->history |= uniform_from(bits.y) < chances->efficiency ? DETECTED : SURFACE_ABSORBED;
    return ON_FACE;
}
