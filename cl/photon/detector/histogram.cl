// Histograms of each channel's time and charge, from digitised events.

#include "photon/detector/daq.cl"
#include "photon/vector.cl"

// Equal bins from `from` up to `to`.
typedef struct {
    float from, to, width;
    uint bins;
} Axis;

// Returns -1 outside the axis.
INLINE int bin_of(const Axis axis, const float value) {
    if (!(value >= axis.from && value < axis.to)) return -1;
    // Integer charges lie on bin edges, where the quotient may round either way. So the value is
    // compared with the nearest edge.
    const float edge = rint((value - axis.from) / axis.width);
    return clamp((int)edge - (value < fma(edge, axis.width, axis.from)), 0, (int)axis.bins - 1);
}

// One work-item handles one record. `hits` counts all hits, inside the axes or not.
kernel void fill_histogram(global const Channel *restrict records, const Daq daq, const Axis time,
                           const Axis charge, global uint *restrict counts,
                           global uint *restrict hits) {
    if (get_global_id(0) >= (size_t)daq.events * daq.takes * daq.channels) return;
    const Channel record = records[get_global_id(0)];
    if (!is_hit(&record, &daq)) return;
    const size_t channel = get_global_id(0) % daq.channels;
    atomic_inc(hits + channel);
    const int t = bin_of(time, time_of(&record)), q = bin_of(charge, charge_of(&record));
    if (t >= 0 && q >= 0) atomic_inc(counts + (channel * time.bins + t) * charge.bins + q);
}
