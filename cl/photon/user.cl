// What a user's kernel sees of an array of photons.
//
//   kernel void filter(PHOTON_PARAMETERS, const float cut) {
//       Photon p;
//       if (!LOAD_PHOTON(&p)) return;
//       if (p.wavelength < cut && !(p.history & ENDED)) p.history |= BULK_ABSORBED;
//       STORE_PHOTON(&p);
//   }
//
// All is in SI. A Photon (photon.cl) has a position, a direction and a polarization, which must
// stay perpendicular unit vectors, a time, a wavelength, a history, a weight from 0 to 1, and
// the solid that it last met.

#define PHOTON_PARAMETERS \
    global PhotonRecord *restrict photon_records, const uint photon_count, const ulong photon_seed

// False for a work-item that has none.
#define LOAD_PHOTON(p) load_photon(photon_records, photon_count, p)
#define STORE_PHOTON(p) store_photon(photon_records + get_global_id(0), p)

// The next four words of the photon's own random numbers, for uniform_from and its like.
#define PHOTON_BITS(p) next_bits(p, photon_seed)

INLINE bool load_photon(global const PhotonRecord *records, const uint count, Photon *p) {
    if (get_global_id(0) >= count) return false;
    const PhotonRecord record = records[get_global_id(0)];
    *p = unpack(record, (float3)0, record.last.w);
    p->position = record.position_time.xyz;
    return true;
}

// A photon that was not moved keeps all the digits of its place, and with them its side of a face.
// One that was looks for its medium anew.
INLINE void store_photon(global PhotonRecord *record, const Photon *p) {
    const bool moved = any(p->position != record->position_time.xyz);
    PhotonRecord changed = pack(p, (float3)0, moved ? NONE : record->last.w);
    if (!moved) changed.residual_wavelength.xyz = record->residual_wavelength.xyz;
    *record = changed;
}
