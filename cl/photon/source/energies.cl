// A photon's energy is inversely proportional to its wavelength. So each photon has a scale, which
// divided by its present wavelength is its power relative to the mean. One work-item takes one
// photon.
//
// Expects:
//   REEMITTED: a history bit

#include "device/atomic.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/source/slot.cl"
#include "photon/vector.cl"

// New photons take the scale of their source. Their power goes into one of the `copies` of a sum.
kernel void scale_by_source(BATCH_PARAMETERS, global const float *restrict by_source,
                            global float *restrict scales, const uint copies,
                            global ulong *restrict emitted) {
    Slot slot;
    if (!FIND_SLOT(&slot)) return;
    const Photon p = unpack(photons[get_global_id(0)], (float3)0, NONE);
    scales[get_global_id(0)] = by_source[slot.source];
    atomic_add_64(emitted + get_global_id(0) % copies,
                  to_fixed_point(p.weight * by_source[slot.source] / p.wavelength, WEIGHT_ONE));
}

// Photons whose source is unknown each have the mean power until they are first re-emitted.
kernel void scale_by_start(global const PhotonRecord *restrict photons, const uint count,
                           global float *restrict scales) {
    const size_t n = get_global_id(0);
    if (n < count && (scales[n] == 0 || !(history_of(photons + n) & REEMITTED)))
        scales[n] = photons[n].residual_wavelength.w;
}
