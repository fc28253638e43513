// The data acquisition (DAQ): detected photons and dark pulses become one record per channel. Every
// update is a minimum, an OR or an integer sum, so their order does not matter.
//
// Expects:
//   DETECTED, DARK_NOISE: history bits

#include "device/atomic.cl"
#include "distribution.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// A readout has one row for each take of each event, and in a row one of these for each channel.
typedef struct {
    uint time;     // of the first pulse, as `sortable_bits`
    uint history;  // the OR over its photons; PULSED is set if there was any pulse
    ulong charge;  // in fixed point
} Channel;

typedef struct {
    uint channels, takes, first_event, events;
    uint time_spread, charge;  // offsets of distributions
    float efficiency, dark_pulses, opens, closes, threshold;
} Daq;

#define PULSED 0x80000000u
#define CHARGE_ONE 0x1p20f

// Maps a time to an integer that sorts in the same order, negative times included.
INLINE uint sortable_bits(const float time) {
    return signbit(time) ? ~as_uint(time) : as_uint(time) | 0x80000000u;
}

INLINE float time_of(const Channel *c) {
    return as_float(c->time >> 31 ? c->time ^ 0x80000000u : ~c->time);
}

INLINE float charge_of(const Channel *c) { return c->charge / CHARGE_ONE; }

INLINE bool is_hit(const Channel *c, const Daq *daq) {
    return c->history & PULSED && charge_of(c) >= daq->threshold;
}

INLINE ulong draw_charge(const Daq *daq, global const float *distributions, const uint2 bits) {
    return convert_ulong_sat_rte(draw_from(distributions, daq->charge, bits) * CHARGE_ONE);
}

// Clears each record and adds its dark pulses, with one work-item per record.
kernel void open_channels(global Channel *restrict records, const Daq daq,
                          global const float *restrict distributions, const ulong seed) {
    const size_t n = get_global_id(0), row = n / daq.channels;
    if (row >= (size_t)daq.events * daq.takes) return;
    Channel record = {UINT_MAX, 0, 0};
    uint4 counter = (uint4)(n % daq.channels, CHANNEL_STREAM | row % daq.takes,
                            daq.first_event + row / daq.takes, 0);
    const uint pulses = poisson_from(daq.dark_pulses, counter, key_of(seed));
    for (uint pulse = 0; pulse < pulses; pulse++) {
        counter.w = ~pulse;
        const uint4 bits = philox(counter, key_of(seed));
        record.time =
            min(record.time, sortable_bits(mix(daq.opens, daq.closes, uniform_from(bits.x))));
        record.history = PULSED | DARK_NOISE;
        record.charge += draw_charge(&daq, distributions, bits.zw);
    }
    records[n] = record;
}

// Adds the detected photons, with one work-item per photon. `unmatched` counts those that belong to
// other events or to no channel.
kernel void digitize(global Channel *restrict records, const Daq daq,
                     global const float *restrict distributions, const ulong seed,
                     global const PhotonRecord *restrict photons, const uint count,
                     global const int *restrict channel_of, const uint solids,
                     global uint *unmatched) {
    if (get_global_id(0) >= count) return;
    global const PhotonRecord *photon = photons + get_global_id(0);
    if (!(history_of(photon) & DETECTED)) return;
    const uint event = photon->name.z - daq.first_event, solid = photon->last.y;
    if (event >= daq.events || solid >= solids || channel_of[solid] == NONE) {
        atomic_inc(unmatched);
        return;
    }
    for (uint take = 0; take < daq.takes; take++) {
        uint4 counter =
            (uint4)(photon->name.x, photon->name.y | DAQ_STREAM, photon->name.z, 2 * take);
        const uint4 bits = philox(counter, key_of(seed));
        counter.w++;
        if (uniform_from(philox(counter, key_of(seed)).x) >= daq.efficiency) continue;
        const float time =
            photon->position_time.w + draw_from(distributions, daq.time_spread, bits.xy);
        if (!(time >= daq.opens && time < daq.closes)) continue;

        global Channel *record =
            records + ((size_t)event * daq.takes + take) * daq.channels + channel_of[solid];
        atomic_min(&record->time, sortable_bits(time));
        atomic_or(&record->history, PULSED | history_of(photon));
        atomic_add_64(&record->charge, draw_charge(&daq, distributions, bits.zw));
    }
}

typedef struct {
    uint record;
    float time, charge;
    uint history;
} ChannelHit;

// Gathers the hit channels among `count` records from `first` on.
kernel void gather_channels(global const Channel *restrict records, const Daq daq, const uint first,
                            const uint count, global ChannelHit *restrict hits,
                            global uint *found) {
    if (get_global_id(0) >= count) return;
    const Channel record = records[first + get_global_id(0)];
    if (!is_hit(&record, &daq)) return;
    const ChannelHit hit = {first + get_global_id(0), time_of(&record), charge_of(&record),
                            record.history & ~PULSED};
    hits[atomic_inc(found)] = hit;
}
