// Scattering by the Henyey-Greenstein phase function, or by a tabulated one.
//
// Expects:
//   PHASE_TABLES: whether any phase function is tabulated

#include "distribution.cl"
#include "photon/optics/direction.cl"
#include "photon/optics/tables.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The light comes out unpolarised: half of the photons are polarised in the scattering plane, and
// half perpendicular to it. `g` is the material's anisotropy.
INLINE void scatter_by_phase(const OpticalTables *optics, const float g, Photon *p,
                             const uint4 bits, const ulong seed) {
    const float u = fma(2.0f, uniform_from(bits.z), 0x1p-24f - 1);
    // This is the usual inverse of the cumulative distribution, rearranged to hold down to g = 0.
    const float shifted = (u + g) * FAST_INVERSE(fma(g, u, 1.0f));
    float cosine = fma(g / 2, fma(-shifted, shifted, 1.0f), shifted);
    const uint table = optics->properties[p->medium].material.phase;
    if (PHASE_TABLES && table != UINT_MAX)
        cosine = draw_from(optics->distributions, table, next_bits(p, seed).xy);
    const float sine = sqrt(fmax(fma(-cosine, cosine, 1.0f), 0.0f)),
                turns = 2 * uniform_from(bits.w);
    const float3 d = p->direction;
    const float3 radial = along(FAST_COSPI(turns) * p->polarization, FAST_SINPI(turns),
                                fma_cross(d, p->polarization));
    set_direction(p, along(cosine * d, sine, radial),
                  bits.w & 1 ? along(cosine * radial, -sine, d) : fma_cross(d, radial));
}
