// The weight that is emitted, absorbed and detected in each band of wavelengths. The columns of a
// layer are the endings, what is emitted, each material's two tables, and the bodies that detect.
//
// Expects:
//   DETECTED: a history bit
//   ENDED: the history bits that end a photon
//   ENDINGS: the number of history bits that end a photon, which are the lowest

#include "device/atomic.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/scoring/bands.cl"
#include "photon/vector.cl"

#define BAND_TALLY_PARAMETERS                                                  \
    global ulong *restrict band_sums, global const int *restrict body_columns, \
        const Layers band_layers

typedef struct {
    global ulong *sums;
    global const int *body_columns;  // by solid, or NONE
    Layers layers;
} BandTally;

// The groups only spread the additions here, so a warp's number stands in for a photon's name.
INLINE void add_units(const BandTally *t, const uint band, const uint column, const ulong units) {
    const uint3 name = (uint3)(get_global_id(0) / 32, 0, 0);
    const uint layer = layer_of(name, t->layers.groups, t->layers.bands, band);
    atomic_add_64(t->sums + (layer * t->layers.cells + column), units);
}

INLINE void add_to_band(const BandTally *t, const uint band, const uint column,
                        const float weight) {
    add_units(t, band, column, (ulong)rint(weight * SCORE_ONE));
}

// `weight` is in the finer units of WEIGHT_ONE. It is that of any number of photons, so it may not be
// rounded, and its low bits go into the column of the material's second table.
INLINE void absorb_in_band(const BandTally *t, const uint band, const int material,
                           const ulong weight) {
    const ulong ratio = (ulong)(WEIGHT_ONE / SCORE_ONE);
    add_units(t, band, ENDINGS + 1 + material, weight / ratio);
    if (weight % ratio) add_units(t, band, ENDINGS + 2 + material, weight % ratio);
}

INLINE void end_in_band(const BandTally *t, const uint band, const Photon *p) {
    add_to_band(t, band, 31 - clz(p->history & ENDED), p->weight);
    if (p->history & DETECTED && p->solid != NONE && t->body_columns[p->solid] != NONE)
        add_to_band(t, band, t->body_columns[p->solid], p->weight);
}

kernel void emit_in_bands(global const PhotonRecord *restrict photons, const uint count,
                          global const float *restrict edges, BAND_TALLY_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const BandTally tally = {band_sums, body_columns, band_layers};
    const Photon p = unpack(photons[get_global_id(0)], (float3)0, NONE);
    add_to_band(&tally, band_of(edges, band_layers.bands, p.wavelength), ENDINGS, p.weight);
}
