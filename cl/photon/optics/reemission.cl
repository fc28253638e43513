// Re-emission of an absorbed photon: isotropic, at a new wavelength and after a delay.
//
// Expects:
//   REEMITTED: a history bit

#include "distribution.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// `wavelength` and `delay` are offsets of distributions.
INLINE void reemit(const OpticalTables *optics, const uint wavelength, const uint delay, Photon *p,
                   WavelengthBin *bin, const ulong seed) {
    const uint4 angles = next_bits(p, seed), values = next_bits(p, seed);
    p->direction = isotropic(angles.x, angles.y);
    p->polarization = perpendicular_to(p->direction, uniform_from(angles.z));
    p->wavelength = draw_from(optics->distributions, wavelength, values.xy);
    p->time += draw_from(optics->distributions, delay, values.zw);
    p->history |= REEMITTED;
    *bin = wavelength_bin(optics->knots, optics->intervals, p->wavelength);
}
