// Emits photons from a list, with one work-item per photon. A photon whose polarisation is zero
// gets a random one.

#include "photon/photon.cl"
#include "photon/source/slot.cl"
#include "photon/vector.cl"

// `starts` holds the index in the list of each event's first photon.
kernel void emit_listed(BATCH_PARAMETERS, const uint source,
                        global const PhotonRecord *restrict list,
                        global const ulong *restrict starts, const ulong seed) {
    Slot slot;
    if (!FIND_SLOT(&slot) || slot.source != source) return;
    PhotonRecord record = list[starts[slot.event] + slot.rank];
    Photon p = new_photon(slot.name);
    const float3 drawn =
        perpendicular_to(record.direction_history.xyz, uniform_from(next_bits(&p, seed).x));
    const float3 given = record.polarization_draws.xyz;
    record.polarization_draws =
        (float4)(fma_dot(given, given) == 0 ? drawn : given, as_float(p.draws));
    record.name.xyz = slot.name;
    photons[get_global_id(0)] = record;
}
