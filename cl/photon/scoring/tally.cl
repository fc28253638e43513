// Counts photons by their history, and gathers the detected ones. The sums are integers, so their
// order does not matter.
//
// Expects:
//   DETECTED, ABORTED: history bits
//   ENDED: the history bits that end a photon
//   ENDINGS: the number of history bits that end a photon, which are the lowest
//   HISTORY_BITS: the number of history bits

#include "device/atomic.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"

typedef struct {
    float4 position_time;
    float4 residual_wavelength;
    float4 direction_history;
    uint4 name_solid;
} HitRecord;

// Does everything in one pass over `count` photons from `first` on, since reading them takes all
// the time. It writes:
//   counts    a count for each history bit, for the photons alive, and for the hits gathered
//   weights   if `weighted`, a sum for each ending, and one for the photons alive
//   by_solid  the detected photons at each of the `solids`, and then the aborted ones, in `copies`
//   hits      the first `capacity` of the detected photons, in any order
kernel void tally_photons(global const PhotonRecord *restrict photons, const uint first,
                          const uint count, global uint *restrict counts, const uint weighted,
                          global ulong *restrict weights, const uint solids, const uint copies,
                          global uint *restrict by_solid, const uint capacity,
                          global HitRecord *restrict hits) {
    uint own_counts[HISTORY_BITS + 1] = {0};
    ulong own_weights[ENDINGS + 1] = {0};
    by_solid += 2 * solids * ((uint)get_global_id(0) / 32 % copies);
    for (size_t n = get_global_id(0); n < count; n += get_global_size(0)) {
        global const PhotonRecord *photon = photons + first + n;
        const uint history = history_of(photon);
        if (weighted) {
            const ulong weight = to_fixed_point(as_float(photon->name.w), WEIGHT_ONE);
#pragma unroll
            for (int bit = 0; bit < ENDINGS; bit++)
                own_weights[bit] += history >> bit & 1 ? weight : 0;
            own_weights[ENDINGS] += history & ENDED ? 0 : weight;
        }
#pragma unroll
        for (int bit = 0; bit < HISTORY_BITS; bit++) own_counts[bit] += history >> bit & 1;
        own_counts[HISTORY_BITS] += !(history & ENDED);
        if (!(history & (DETECTED | ABORTED))) continue;

        const uint solid = photon->last.y;
        if (solid < solids) atomic_inc(by_solid + solid + (history & DETECTED ? 0 : solids));
        if (capacity == 0 || !(history & DETECTED)) continue;
        const HitRecord hit = {photon->position_time, photon->residual_wavelength,
                               photon->direction_history, (uint4)(photon->name.xyz, solid)};
        const uint slot = atomic_inc(counts + HISTORY_BITS + 1);
        if (slot < capacity) hits[slot] = hit;
    }
#pragma unroll
    for (int bit = 0; bit <= HISTORY_BITS; bit++) {
        if (own_counts[bit]) atomic_add(counts + bit, own_counts[bit]);
    }
#pragma unroll
    for (int bit = 0; bit <= ENDINGS; bit++) {
        if (own_weights[bit]) atomic_add_64(weights + bit, own_weights[bit]);
    }
}

// Counts the photons that have one of these history bits, by the solid that they last met.
kernel void count_by_solid(global const PhotonRecord *restrict photons, const uint count,
                           const uint bits, global uint *restrict counts, const uint solids) {
    if (get_global_id(0) >= count || !(history_of(photons + get_global_id(0)) & bits)) return;
    const uint solid = photons[get_global_id(0)].last.y;
    if (solid < solids) atomic_inc(counts + solid);
}
