// The ground finish of the UNIFIED model of Levin and Moisan, IEEE NSS 1996.

#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

typedef enum { SPIKE, LOBE, BACKSCATTER, LAMBERT } Reflection;

INLINE Reflection unified_reflection(const OpticalTables *optics, const SurfaceHit *hit,
                                     const WavelengthBin bin, const float draw) {
    const float4 shares =
        spectra_at(optics, hit, parameters_of(optics, hit)->reflection_shares, bin);
    return draw < shares.x                         ? SPIKE
           : draw < shares.x + shares.y            ? LOBE
           : draw < shares.x + shares.y + shares.z ? BACKSCATTER
                                                   : LAMBERT;
}

// Proposes a facet's normal, and returns whether it is accepted. The density of its tilt is a
// Gaussian times the sine, which Geant4 caps at four times sigma_alpha. A Rayleigh distribution
// that is cut at a right angle is nearly that, so few are rejected.
INLINE bool unified_facet(const float sigma_alpha, const float3 normal, const uint4 bits,
                          float3 *facet) {
    const float widest = M_PI_2_F / sigma_alpha, covered = expm1(-widest * widest / 2);
    const float alpha = sigma_alpha * sqrt(-2 * log1p(covered * uniform_from(bits.x)));
    const float sine = sinpi(M_1_PI_F * alpha);
    *facet = along(cospi(M_1_PI_F * alpha) * normal, sine,
                   perpendicular_to(normal, uniform_from(bits.y)));
    return uniform_from(bits.z) * alpha <= fmin(sine, 4 * sigma_alpha);
}
