// Scattering by the Henyey-Greenstein phase function, by two of them, or by a tabulated one.
//
// Expects:
//   PHASE_TABLES: whether any phase function is tabulated
//   ANISOTROPY_TABLES: whether any g depends on the wavelength
//   TWO_TERM_PHASE: whether any phase function has two terms

#include "distribution.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The unit vector at a polar angle from `axis`, and at an azimuth from -pi to pi. The basis is that
// of `perpendicular_to`, multiplied out.
INLINE float3 deflected(const float3 axis, const float cosine, const float sine,
                        const float azimuth) {
    const float2 aside = sine * (float2)(FAST_COS(azimuth), FAST_SIN(azimuth));
    const float overlap = fma(aside.x, axis.x, aside.y * axis.y);
    const float ahead = fma(-overlap, FAST_INVERSE(1 + fabs(axis.z)), cosine);
    return unit((float3)(fma(axis.xy, (float2)ahead, aside),
                         fma(cosine, axis.z, axis.z < 0 ? overlap : -overlap)));
}

INLINE float anisotropy_at(const OpticalTables *optics, const int medium, const WavelengthBin bin) {
    const float g = optics->properties[medium].material.anisotropy;
    return ANISOTROPY_TABLES ? g + table_at(optics, medium + 1, bin).w : g;
}

// Turns the photon, and leaves its polarisation to `depolarize`. `g` is the material's anisotropy.
INLINE void scatter_by_phase(const OpticalTables *optics, float g, Photon *p, const uint4 bits,
                             const ulong seed) {
    global const MaterialProperties *material = &optics->properties[p->medium].material;
    if (TWO_TERM_PHASE && uniform_left_over(bits) < material->second_share)
        g = material->second_anisotropy;
    const float u = fma((float)(bits.z >> 8), 0x1p-23f, 0x1p-24f - 1);
    // This is the usual inverse of the cumulative distribution, rearranged to hold down to g = 0.
    const float shifted = (u + g) * FAST_INVERSE(fma(g, u, 1.0f));
    float cosine = fma(g / 2, fma(-shifted, shifted, 1.0f), shifted);
    const uint table = material->phase;
    if (PHASE_TABLES && table != UINT_MAX)
        cosine = draw_from(optics->distributions, table, next_bits(p, seed).xy);
    const float sine = FAST_SQRT(fmax(fma(-cosine, cosine, 1.0f), 0.0f));
    p->direction = deflected(p->direction, cosine, sine, (int)bits.w * (M_PI_F * 0x1p-31f));
}

// Scattered light is unpolarised, so only the last of many events needs this. It takes the lowest
// byte of that event's `bits.w`, which the azimuth does not resolve.
INLINE void depolarize(Photon *p, const uint word) {
    p->polarization = deflected(p->direction, 0, 1, (char)word * (M_PI_F * 0x1p-7f));
}
