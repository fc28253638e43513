// The finish of a boundary: its facets, and the ways in which it reflects. As in Geant4, a facet is
// not weighted by the area that the photon sees, and a photon that it sends into the face meets
// another.
//
// Expects:
//   SPECULAR, DIFFUSE, ABORTED: history bits
//   HAS_UNIFIED, HAS_GLISUR: whether any surface has that finish

#include "photon/optics/direction.cl"
#include "photon/optics/surface/glisur.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/surface/unified.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

#define HAS_FINISH (HAS_UNIFIED || HAS_GLISUR)
// No finish holds a photon for so many facets, unless its numbers have stopped being finite.
#define MAX_FACETS 100000

INLINE bool is_unified(const OpticalTables *optics, const SurfaceHit *hit) {
    return HAS_UNIFIED && parameters_of(optics, hit)->reflection_shares;
}

// A facet that faces the photon, as `normal` does. That of a polished face is the face itself.
INLINE float3 sample_facet(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                           const float3 normal) {
    const float sigma_alpha = HAS_UNIFIED ? parameters_of(optics, hit)->sigma_alpha : 0;
    const float smear = HAS_GLISUR ? parameters_of(optics, hit)->smear : 0;
    for (int tries = 0; (sigma_alpha > 0 || smear > 0) && tries < MAX_FACETS; tries++) {
        const uint4 bits = next_bits(p, hit->seed);
        float3 facet = normal;
        if (smear > 0) facet = glisur_facet(smear, normal, bits);
        else if (!unified_facet(sigma_alpha, normal, bits, &facet)) continue;
        if (fma_dot(p->direction, facet) < 0) return facet;
    }
    return normal;
}

// Every finish but UNIFIED reflects at its facets.
INLINE Reflection sample_reflection(const OpticalTables *optics, const SurfaceHit *hit,
                                    const WavelengthBin bin, const float draw) {
    return is_unified(optics, hit) ? unified_reflection(optics, hit, bin, draw) : LOBE;
}

// The polarisation is mirrored in the plane that would reflect the photon into its new direction.
INLINE void reflect_by(const Reflection way, Photon *p, const float3 normal, const float3 facet,
                       const ulong seed) {
    float3 plane = way == SPIKE ? normal : way == LOBE ? facet : -p->direction;
    float3 direction = mirrored(p->direction, plane);
    if (way == LAMBERT) {
        const uint4 bits = next_bits(p, seed);
        direction = cosine_weighted(normal, bits.x, bits.y);
        plane = unit(direction - p->direction);
    }
    set_direction(p, direction, mirrored(p->polarization, plane));
    p->history |= way == LAMBERT ? DIFFUSE : SPECULAR;
}

INLINE float abort_on_face(Photon *p) {
    p->history |= ABORTED;
    return ON_FACE;
}
