// Locates a wavelength in the optical tables, and interpolates them linearly.

#include "photon/vector.cl"

// A wavelength's interval between two knots, and its position within that interval. Where the
// tables of a scene share their knots, a photon searches them only once. Otherwise each table is
// searched for the wavelength. `swap_photons` in held_photon.cl names its fields.
typedef struct {
    uint interval;
    float fraction;
    float wavelength;
} WavelengthBin;

INLINE WavelengthBin wavelength_bin(global const float *knots, const uint intervals,
                                    const float wavelength) {
    uint low = 0, high = intervals;
    while (high - low > 1) {
        const uint middle = (low + high) / 2;
        if (knots[middle] <= wavelength) low = middle;
        else high = middle;
    }
    const WavelengthBin bin = {low, (wavelength - knots[low]) / (knots[low + 1] - knots[low]),
                               wavelength};
    return bin;
}

// A table holds four values at the start and at the end of each interval.
INLINE float4 interpolate(global const float8 *rows, const uint first_row,
                          const WavelengthBin bin) {
    global const float4 *ends = (global const float4 *)rows;
    // Interpolating from the nearer end keeps a knot's value exact beside an enormous length.
    const uint start = 2 * (first_row + bin.interval), is_late = bin.fraction >= 0.5f;
    const float4 nearer = ends[start + is_late], other = ends[start + 1 - is_late];
    return fma(other - nearer, fmin(bin.fraction, 1 - bin.fraction), nearer);
}
