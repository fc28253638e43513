// The limits of a run, and what a photon adds to its tallies as it flies.
//
// Expects:
//   NEVER: the length from which a process never happens
//   TURBID: whether photons scatter many times between two faces
//   TIME_LIMIT: whether photons end at a given time
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   SCORING: whether a fluence is scored
//   ENERGIES: whether photons of one weight differ in power
//   BAND_TALLY: whether fates are counted by band
//   REPLAY: whether chosen photons are traced again, and their bare path lengths scored

#include "device/atomic.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/scoring/band_tally.cl"
#include "photon/scoring/bands.cl"
#include "photon/scoring/fluence.cl"
#include "photon/scoring/path_lengths.cl"
#include "photon/scoring/sampling.cl"
#include "photon/scoring/traversal.cl"
#include "photon/transport/readouts.cl"
#include "photon/transport/segment.cl"
#include "photon/vector.cl"

// Each work-item has its own.
typedef struct {
    float max_time;
    float roulette;  // the weight below which Russian roulette is played
    Scorer scorer;
    global ulong *by_material;  // the absorbed weight, by the material's first table
    uint copies;                // of each of those sums, a power of two; or 0 if there are none
    Readouts readouts;
    uint photon;  // the index of the one that is being stepped
    int material;
    ulong captured;  // by that material, and not yet added to its sum
    ulong absorbed;  // by all materials, apart from that
    ulong gained;    // the weight that Russian roulette has added
} Tallies;

INLINE void add_absorbed(const Tallies *tallies, const int material, const ulong weight) {
    if (BAND_TALLY && weight)
        absorb_in_band(&tallies->readouts.band_tally, tallies->scorer.band, material, weight);
    if (!tallies->copies || !weight) return;
    const uint copy = (uint)get_global_id(0) / 32 & (tallies->copies - 1);
    atomic_add_64(tallies->by_material + (material * tallies->copies + copy), weight);
}

// What is captured from now on goes to this material.
INLINE void capture_in(Tallies *tallies, const int material) {
    if (!WEIGHTS || material == tallies->material) return;
    add_absorbed(tallies, tallies->material, tallies->captured);
    tallies->absorbed += tallies->captured;
    tallies->captured = 0;
    tallies->material = material;
}

// What is scored from now on is of this photon, at its present wavelength.
INLINE void note_wavelength(Tallies *tallies, const Photon *p) {
    const Readouts *r = &tallies->readouts;
    const uint band = band_of(r->band_edges, r->bands, p->wavelength);
    if (BAND_TALLY && band != tallies->scorer.band) capture_in(tallies, NONE);
    tallies->scorer.band = band;
    if (ENERGIES) tallies->scorer.power = r->energy_scales[tallies->photon] / p->wavelength;
}

// Scores a flight of any length. The bits that place a sample also decide where the photon goes
// next, and so whether it is replayed. That is why a replay takes the exact traversal.
INLINE void score_flight(Scorer *scorer, Flight *flight, const float slowness, const uint4 bits) {
    if (TURBID && !REPLAY) clip_and_sample(scorer, flight, slowness, bits);
    else traverse_flight(scorer, flight, uniform_from(bits.z));
}

// The weight that is left after an optical depth of implicit capture, whose `thin_transmission` is
// known.
INLINE float weight_after(const float weight, const float depth, const float thin) {
    return depth > THIN ? weight * FAST_EXP(-depth) : fma(-weight * depth, thin, weight);
}

// A difference of fixed-point numbers, so that the captures of many steps add up to that of one.
INLINE void note_capture(Tallies *tallies, const float before, const float after) {
    tallies->captured += (uint)(before * WEIGHT_ONE) - (uint)(after * WEIGHT_ONE);
}

INLINE float time_left(const Photon *p, const Tallies *tallies) {
    return fmax(tallies->max_time - p->time, 0.0f);
}

INLINE bool is_in_time(const Photon *p, const float distance, const float slowness,
                       const Tallies *tallies) {
    return !TIME_LIMIT || fma(distance, slowness, p->time) <= tallies->max_time;
}

// Advances a photon's time and weight along a segment, and scores it; the caller moves it. Returns
// false if it reaches the time limit, and `distance` is then how far it got.
INLINE bool advance(Photon *p, const Segment *segment, float *distance, const uint4 bits,
                    Tallies *tallies) {
    const Medium *m = &segment->medium;
    const bool in_time = is_in_time(p, *distance, m->slowness, tallies);
    if (!in_time) *distance = fmin(*distance, time_left(p, tallies) / m->slowness);
    note_wavelength(tallies, p);
    Scorer *scorer = &tallies->scorer;
    Flight flight = flight_of(scorer, p, segment->direction, *distance, m->slowness,
                              segment->capture, m->absorption);
    if (SCORING) score_flight(scorer, &flight, m->slowness, bits);
    if (!(*distance < NEVER)) return true;
    const PathLengths *paths = &tallies->readouts.paths;
    add_path(paths, tallies->photon, p->medium, in_path_units(paths, *distance));
    p->time = fma(*distance, m->slowness, p->time);
    if (WEIGHTS) {
        const float depth = segment->capture * *distance;
        const float left = weight_after(p->weight, depth, thin_transmission(depth));
        if (segment->capture > 0) capture_in(tallies, p->medium);
        note_capture(tallies, p->weight, left);
        p->weight = left;
    }
    return in_time;
}
