// A k-nearest-neighbour estimate of each channel's probability density at observed hits.

#include "photon/detector/daq.cl"
#include "photon/vector.cl"

// The range of the densities in time and charge. `inverse_half_bin` is of the smallest bin, and is
// zero for the charge if that is ignored.
typedef struct {
    float2 from, to, inverse_half_bin;
} Window;

INLINE bool find_entry(const Channel *record, const Daq *daq, const Window *window, float2 *entry) {
    *entry = (float2)(time_of(record), charge_of(record));
    return is_hit(record, daq) && all(*entry >= window->from && *entry < window->to);
}

// Counts each channel's hits within the window, with one work-item per record.
kernel void count_entries(global const Channel *restrict records, const Daq daq,
                          const Window window, global uint *restrict entries) {
    if (get_global_id(0) >= (size_t)daq.events * daq.takes * daq.channels) return;
    const Channel record = records[get_global_id(0)];
    float2 entry;
    if (find_entry(&record, &daq, &window, &entry))
        atomic_inc(entries + get_global_id(0) % daq.channels);
}

typedef struct {
    float2 at;
    uint channel;
    uint close;  // the number of entries in the smallest bin around it
} Observation;

// One work-item handles one observed hit. It keeps the distances of the `least` nearest entries in
// ascending order, in units of half the smallest bin, until that bin itself holds as many.
kernel void evaluate(global const Channel *restrict records, const Daq daq, const Window window,
                     global Observation *restrict observations, const uint count,
                     global float *restrict nearest, const uint least) {
    if (get_global_id(0) >= count) return;
    Observation observation = observations[get_global_id(0)];
    global float *distances = nearest + get_global_id(0) * least;
    for (size_t row = 0; row < (size_t)daq.events * daq.takes; row++) {
        const Channel record = records[row * daq.channels + observation.channel];
        float2 entry;
        if (!find_entry(&record, &daq, &window, &entry)) continue;
        const float2 offset = fabs(entry - observation.at) * window.inverse_half_bin;
        const float distance = fmax(offset.x, offset.y);
        observation.close += distance <= 1;
        if (observation.close >= least || distance >= distances[least - 1]) continue;
        uint slot = least - 1;
        for (; slot > 0 && distances[slot - 1] > distance; slot--)
            distances[slot] = distances[slot - 1];
        distances[slot] = distance;
    }
    observations[get_global_id(0)].close = observation.close;
}
