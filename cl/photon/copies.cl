// Makes photons from others, or marks them as not made, a work-item for each.

// Each copy is an event of its own, and so draws its own random numbers.
kernel void copy_photons(global const PhotonRecord *restrict originals, const uint count,
                         const uint copies, global PhotonRecord *restrict photons) {
    if (get_global_id(0) >= count * copies) return;
    PhotonRecord photon = originals[get_global_id(0) % count];
    photon.name.z = photon.name.z * copies + get_global_id(0) / count;
    photons[get_global_id(0)] = photon;
}

kernel void mark_unmade(global PhotonRecord *restrict photons, const uint count) {
    if (get_global_id(0) < count) photons[get_global_id(0)].direction_history.w = as_float(ABORTED);
}
