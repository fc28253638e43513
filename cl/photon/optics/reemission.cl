// Re-emission of an absorbed photon: isotropic, at a new wavelength and after a delay.
//
// Expects:
//   REEMITTED: a history bit
//   STOKES_ONLY: whether any re-emission never raises a photon's energy

#include "distribution.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The probability of re-emission falls to zero with the share of the spectrum that is left, so a
// photon takes a hundred draws on average at most.
#define MAX_SPECTRAL_DRAWS 10000

INLINE void reemit(const OpticalTables *optics, const Shifter *shifter, Photon *p,
                   WavelengthBin *bin, const ulong seed) {
    const uint4 angles = next_bits(p, seed), values = next_bits(p, seed);
    p->direction = isotropic(angles.x, angles.y);
    p->polarization = perpendicular_to(p->direction, uniform_from(angles.z));
    const float shortest = STOKES_ONLY && shifter->is_stokes_only ? p->wavelength : 0;
    float wavelength = draw_from(optics->distributions, shifter->wavelength, values.xy);
    for (int n = 0; STOKES_ONLY && wavelength < shortest && n < MAX_SPECTRAL_DRAWS; n++)
        wavelength = draw_from(optics->distributions, shifter->wavelength, next_bits(p, seed).xy);
    p->wavelength = STOKES_ONLY ? fmax(wavelength, shortest) : wavelength;
    p->time += draw_from(optics->distributions, shifter->delay, values.zw);
    p->history |= REEMITTED;
    *bin = wavelength_bin(optics->knots, optics->intervals, p->wavelength);
}
