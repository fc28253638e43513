// Emits the photons of all lamps, with one work-item per photon. The host lists the lamp models
// from its registry and appends their files before this one, so a new model needs no edit here.
//
// Expects:
//   GROUP: the most work-items of a work-group
//   LAMP_MODELS: applies a macro to the name and the tag of each lamp model
//   NOT_A_LAMP: the tag of a source whose photons another kernel emits

#include "distribution.cl"
#include "photon/photon.cl"
#include "photon/source/lamp.cl"
#include "photon/source/slot.cl"
#include "photon/vector.cl"

INLINE PhotonRecord sample_lamp(const Lamp lamp, global const float *distributions,
                                const float3 shift, const uint3 name, const ulong seed) {
    Photon p = new_photon(name);
    const uint4 position_bits = next_bits(&p, seed), direction_bits = next_bits(&p, seed),
                values = next_bits(&p, seed);
    p.position = lamp.residual.xyz + shift;
#define SAMPLE_MODEL(model, tag) \
    case tag: sample_##model(&lamp, distributions, position_bits, direction_bits, &p); break;
    switch (lamp.model) { LAMP_MODELS(SAMPLE_MODEL) }

    const float3 field = lamp.polarization.xyz;
    p.polarization = fma_dot(field, field) == 0
                         ? perpendicular_to(p.direction, uniform_from(direction_bits.z))
                         : field;
    p.wavelength = draw_from(distributions, lamp.wavelength, values.xy);
    p.time = draw_from(distributions, lamp.time, values.zw);
    return pack(&p, lamp.position.xyz, NONE);
}

// `shifts` holds one vector per event, by which all lamps are moved in that event.
kernel void emit(BATCH_PARAMETERS, global const Lamp *restrict lamps,
                 global const float *restrict distributions, global const float4 *restrict shifts,
                 const uint shifted, const ulong seed) {
    local PhotonRecord records[GROUP];
    local bool made[GROUP];
    const uint item = get_local_id(0), vectors = sizeof(PhotonRecord) / sizeof(uint4);
    Slot slot;
    made[item] = FIND_SLOT(&slot) && lamps[slot.source].model != NOT_A_LAMP;
    if (made[item]) {
        const float3 shift = shifted ? shifts[slot.event].xyz : (float3)0;
        records[item] = sample_lamp(lamps[slot.source], distributions, shift, slot.name, seed);
    }
    // Neighbouring work-items write neighbouring vectors (a coalesced store), since a GPU is slow
    // at writing parts of cache lines.
    barrier(CLK_LOCAL_MEM_FENCE);
    global uint4 *all = (global uint4 *)(photons + get_global_id(0) - item);
    for (uint k = 0; k < vectors; k++) {
        const uint n = item + k * (uint)get_local_size(0);
        if (made[n / vectors]) all[n] = ((local const uint4 *)records)[n];
    }
}

// Samples each event's number of photons for a lamp that has a Poisson mean.
kernel void draw_counts(const uint events, const uint first_event, const uint source,
                        const float mean, const ulong seed, global uint *restrict counts) {
    const uint event = get_global_id(0);
    if (event >= events) return;
    counts[event] =
        poisson_from(mean, source_counter(source, first_event + event, 0), key_of(seed));
}
