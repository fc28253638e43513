// Probability densities of each channel's time and charge, from digitised events.

// Equal bins from `from` up to `to`.
typedef struct {
    float from, to, width;
    uint bins;
} Axis;

// -1 outside the axis.
INLINE int bin_of(const Axis axis, const float value) {
    if (!(value >= axis.from && value < axis.to)) return -1;
    // A quotient may round across an edge, where whole charges lie, so the nearest edge decides.
    const float edge = rint((value - axis.from) / axis.width);
    return clamp((int)edge - (value < fma(edge, axis.width, axis.from)), 0, (int)axis.bins - 1);
}

// A work-item for each record. `hits` counts all hits, inside the axes or not.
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

// The range of the densities, and the inverse of half the smallest bin; zero ignores the charge.
typedef struct {
    float2 from, to, fineness;
} Window;

INLINE bool find_entry(const Channel *record, const Daq *daq, const Window *window, float2 *entry) {
    *entry = (float2)(time_of(record), charge_of(record));
    return is_hit(record, daq) && all(*entry >= window->from && *entry < window->to);
}

// A work-item for each record.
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
    uint close;  // entries in the smallest bin about it
} Observation;

// A work-item for each observed hit. It keeps the `least` smallest distances of the entries in
// ascending order, in units of half the smallest bin, until that bin holds as many.
kernel void evaluate(global const Channel *restrict records, const Daq daq, const Window window,
                     global Observation *restrict observations, const uint count,
                     global float *restrict nearest, const uint least) {
    if (get_global_id(0) >= count) return;
    Observation own = observations[get_global_id(0)];
    global float *distances = nearest + get_global_id(0) * least;
    for (size_t row = 0; row < (size_t)daq.events * daq.takes; row++) {
        const Channel record = records[row * daq.channels + own.channel];
        float2 entry;
        if (!find_entry(&record, &daq, &window, &entry)) continue;
        const float2 apart = fabs(entry - own.at) * window.fineness;
        const float distance = fmax(apart.x, apart.y);
        own.close += distance <= 1;
        if (own.close >= least || distance >= distances[least - 1]) continue;
        uint slot = least - 1;
        for (; slot > 0 && distances[slot - 1] > distance; slot--)
            distances[slot] = distances[slot - 1];
        distances[slot] = distance;
    }
    observations[get_global_id(0)].close = own.close;
}
