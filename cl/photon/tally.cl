// Counts fates and histories, and gathers the detected photons. Integer sums know no order.

typedef struct {
    float4 position_time;
    float4 residual_wavelength;
    float4 direction_history;
    uint4 name_solid;
} HitRecord;

// `counts` has a word for each bit of the history, and then one for the photons still alive.
kernel void count_histories(global const PhotonRecord *restrict photons, const uint count,
                            global uint *restrict counts) {
    uint own[HISTORY_BITS + 1] = {0};
    for (size_t n = get_global_id(0); n < count; n += get_global_size(0)) {
        const uint history = history_of(photons + n);
#pragma unroll
        for (int bit = 0; bit < HISTORY_BITS; bit++) own[bit] += history >> bit & 1;
        own[HISTORY_BITS] += !(history & ENDED);
    }
#pragma unroll
    for (int bit = 0; bit <= HISTORY_BITS; bit++) {
        if (own[bit]) atomic_add(counts + bit, own[bit]);
    }
}

// The same for the weights, with a sum for each way to end.
kernel void sum_weights(global const PhotonRecord *restrict photons, const uint count,
                        global ulong *restrict sums) {
    ulong own[ENDINGS + 1] = {0};
    for (size_t n = get_global_id(0); n < count; n += get_global_size(0)) {
        const uint history = history_of(photons + n);
        const ulong weight = fixed(as_float(photons[n].name.w), WEIGHT_ONE);
#pragma unroll
        for (int bit = 0; bit < ENDINGS; bit++) own[bit] += history >> bit & 1 ? weight : 0;
        own[ENDINGS] += history & ENDED ? 0 : weight;
    }
#pragma unroll
    for (int bit = 0; bit <= ENDINGS; bit++) {
        if (own[bit]) add_to(sums + bit, own[bit]);
    }
}

// Gathers from `count` photons that start at `first`. `hits` has room for them all.
kernel void gather_hits(global const PhotonRecord *restrict photons, const uint first,
                        const uint count, global HitRecord *restrict hits,
                        global uint *restrict found) {
    if (get_global_id(0) >= count) return;
    global const PhotonRecord *photon = photons + first + get_global_id(0);
    if (!(history_of(photon) & DETECTED)) return;
    const HitRecord hit = {photon->position_time, photon->residual_wavelength,
                           photon->direction_history, (uint4)(photon->name.xyz, photon->last.y)};
    hits[atomic_inc(found)] = hit;
}

// Counts the photons with one of these bits of history by the solid that they last met.
kernel void count_by_solid(global const PhotonRecord *restrict photons, const uint count,
                           const uint bits, global uint *restrict counts, const uint solids) {
    if (get_global_id(0) >= count || !(history_of(photons + get_global_id(0)) & bits)) return;
    const uint solid = photons[get_global_id(0)].last.y;
    if (solid < solids) atomic_inc(counts + solid);
}
