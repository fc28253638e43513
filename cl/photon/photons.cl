// Kernels that initialise an array of photons, with one work-item per photon.
//
// Expects:
//   ABORTED: a history bit

#include "photon/photon.cl"

// Each copy becomes a separate event, and so draws its own random numbers.
kernel void copy_photons(global const PhotonRecord *restrict originals, const uint count,
                         const uint copies, global PhotonRecord *restrict photons) {
    if (get_global_id(0) >= count * copies) return;
    PhotonRecord photon = originals[get_global_id(0) % count];
    photon.name.z = photon.name.z * copies + get_global_id(0) / count;
    photons[get_global_id(0)] = photon;
}

kernel void mark_aborted(global PhotonRecord *restrict photons, const uint count) {
    if (get_global_id(0) < count) photons[get_global_id(0)].direction_history.w = as_float(ABORTED);
}
