// The interface between a user's kernel and an array of photons.
//
//   kernel void filter(PHOTON_PARAMETERS, const float cut) {
//       Photon p;
//       if (!LOAD_PHOTON(&p)) return;
//       if (p.wavelength < cut && !(p.history & ENDED)) p.history |= BULK_ABSORBED;
//       STORE_PHOTON(&p);
//   }
//
// All values are in SI. A Photon (photon.cl) has a position, a time, a wavelength, a history, a
// weight from 0 to 1, the solid that it last met, and a direction and a polarization, which must
// stay perpendicular unit vectors. The kernel can also use all that the included files define.

#include "device/atomic.cl"
#include "distribution.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

#define PHOTON_PARAMETERS \
    global PhotonRecord *restrict photon_records, const uint photon_count, const ulong photon_seed

// LOAD_PHOTON is false for a work-item beyond the end of the array.
#define LOAD_PHOTON(p) load_photon(photon_records, photon_count, p)
#define STORE_PHOTON(p) store_photon(photon_records + get_global_id(0), p)

// The next four words of the photon's random stream, for `uniform_from` and the other samplers.
#define PHOTON_BITS(p) next_bits(p, photon_seed)

INLINE bool load_photon(global const PhotonRecord *records, const uint count, Photon *p) {
    if (get_global_id(0) >= count) return false;
    const PhotonRecord record = records[get_global_id(0)];
    *p = unpack(record, (float3)0, record.last.w);
    p->position = record.position_time.xyz;
    return true;
}

// A photon that was not moved keeps its position at full precision, and so stays on its side of a
// face. A photon that was moved has its volume looked up again.
INLINE void store_photon(global PhotonRecord *record, const Photon *p) {
    const bool moved = any(p->position != record->position_time.xyz);
    PhotonRecord changed = pack(p, (float3)0, moved ? NONE : record->last.w);
    if (!moved) changed.residual_wavelength.xyz = record->residual_wavelength.xyz;
    *record = changed;
}

// Alternative names, which users' kernels rely on.
INLINE float inner(const float3 a, const float3 b) { return fma_dot(a, b); }
INLINE float3 outer(const float3 a, const float3 b) { return fma_cross(a, b); }
INLINE float3 around(const float3 axis, const float turns) { return perpendicular_to(axis, turns); }
INLINE float3 rounding_of(const float3 a, const float3 b, const float3 sum) {
    return two_sum_error(a, b, sum);
}
INLINE Photon unborn(const uint3 name) { return new_photon(name); }
INLINE void add_to(global ulong *sum, const ulong amount) { atomic_add_64(sum, amount); }
INLINE ulong fixed(const float value, const float one) { return to_fixed_point(value, one); }
#define ROUGH_INVERSE(x) (1 / (x))
#define ROUGH_LOG(x) log(x)
#define ROUGH_COSPI(x) cospi(x)
#define ROUGH_SINPI(x) sinpi(x)
