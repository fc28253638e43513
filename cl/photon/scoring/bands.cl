// Bands of wavelengths, by which results are kept apart, and the tally of each band.
//
// Expects:
//   BANDS: whether any result is kept by band

#include "device/atomic.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The band that holds a wavelength, or `count` if none does. There is one more edge than bands.
INLINE uint band_of(global const float *edges, const uint count, const float wavelength) {
    if (!BANDS) return 0;
    uint low = 0, high = count;
    while (high - low > 1) {
        const uint middle = (low + high) / 2;
        if (edges[middle] <= wavelength) low = middle;
        else high = middle;
    }
    return wavelength >= edges[0] && wavelength <= edges[count] ? low : count;
}

// Each group of photons has a layer of sums for each band, and one for all other wavelengths.
typedef struct {
    uint groups;  // a power of two
    uint bands;   // 0 if these sums do not tell the bands apart
    uint cells;   // the sums in a layer
} Layers;

// The scatter between independent groups of photons gives a result's error.
INLINE uint group_of(const uint3 name, const uint groups) {
    return (name.x + name.z) & (groups - 1);
}

INLINE uint layer_of(const uint3 name, const uint groups, const uint bands, const uint band) {
    const uint group = group_of(name, groups);
    return BANDS ? group * (bands + 1) + min(band, bands) : group;
}

// A weight of 1 in those sums, which so hold 1e12 photons each.
#define SCORE_ONE 0x1p23f

// The multiplicative hash of Knuth, whose high bits are the best.
INLINE uint scrambled(const uint bits) {
    return (bits ^ bits >> 15) * 0x9e3779b1u;
}

// The rounding is stochastic, since a weak source's photons may each be less than a unit. The groups
// are rotated in each round of photons, so that the rows of a raster do not each fall into one.
INLINE void add_to_layer(global ulong *sums, const Layers layers, const Photon *p, const uint band,
                         const uint cell, const float amount) {
    const uint round = scrambled(scrambled(p->name.x / layers.groups)) >> 16;
    const uint layer = layer_of(p->name + (uint3)(0, 0, round), layers.groups, layers.bands, band);
    const uint bits = scrambled(scrambled(scrambled(p->name.x) + p->name.z) + p->draws);
    const float units = amount * SCORE_ONE, whole = floor(units);
    atomic_add_64(sums + (layer * layers.cells + cell),
                  (ulong)whole + ((bits >> 8) * 0x1p-24f < units - whole));
}
