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

// Samples the part of a spectrum from `least` on, by narrowing the two uniform numbers that choose
// a row of its table and a place within that.
INLINE float draw_beyond(global const float *distributions, const uint at, const float least,
                         uint2 bits) {
    global const float *rows = distributions + at + 3;
    const float start = least - distributions[at + 1];
    const int count = distributions[at + 2];
    if (distributions[at] == TABLE && start > rows[1]) {
        int low = 0, high = count - 1;
        while (low < high) {
            const int middle = (low + high) / 2;
            if (rows[4 * middle + 2] <= start) low = middle + 1;
            else high = middle;
        }
        global const float *row = rows + 4 * low;
        const float fraction = clamp((start - row[1]) / (row[2] - row[1]), 0.0f, 1.0f);
        const float within = fraction * fma(1 - row[3], fraction, row[3]);
        const float u = mix(mix(low ? row[-4] : 0, row[0], within), 1, uniform_from(bits.y));
        if (u < row[0] || low == count - 1)
            bits.x = convert_uint_sat(0x1p32f * mix(within, 1, uniform_from(bits.x)));
        bits.y = convert_uint_sat(0x1p32f * u);
    }
    return fmax(draw_from(distributions, at, bits), least);
}

INLINE void reemit(const OpticalTables *optics, const Shifter *shifter, Photon *p,
                   WavelengthBin *bin, const ulong seed) {
    const uint4 angles = next_bits(p, seed), values = next_bits(p, seed);
    p->direction = isotropic(angles.x, angles.y);
    p->polarization = perpendicular_to(p->direction, uniform_from(angles.z));
    const float shortest = shifter->is_stokes_only ? p->wavelength : 0;
    p->wavelength =
        STOKES_ONLY ? draw_beyond(optics->distributions, shifter->wavelength, shortest, values.xy)
                    : draw_from(optics->distributions, shifter->wavelength, values.xy);
    p->time += draw_from(optics->distributions, shifter->delay, values.zw);
    p->history |= REEMITTED;
    *bin = wavelength_bin(optics->knots, optics->intervals, p->wavelength);
}
