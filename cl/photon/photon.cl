// A photon in memory and in registers, in SI, and its counter-based random numbers.

#include <schlieren/random.cl>

#include "photon/vector.cl"

// A record is six vectors, so that it is loaded or stored in six accesses.
typedef struct {
    float4 position_time;
    float4 residual_wavelength;
    float4 direction_history;
    float4 polarization_draws;
    uint4 name;  // the number in the event (low word first), the event, and the weight
    int4 last;   // the last triangle and solid, the volume, and the scene of that volume
} PhotonRecord;

// A new field must also be copied by `swap_photons` in transport/held_photon.cl.
typedef struct {
    float3 position;  // relative to the origin that it was unpacked with
    float3 direction;
    float3 polarization;
    float time;
    float wavelength;
    uint history;
    uint draws;
    uint3 name;  // identifies it: the number in the event (low word first), and the event
    int triangle;
    int solid;
    int volume;
    int medium;  // that volume's material, while the photon is being propagated
    float weight;
} Photon;

INLINE Photon new_photon(const uint3 name) {
    const Photon p = {(float3)0, (float3)0, (float3)0, 0, 0, 0, 0, name, NONE, NONE, NONE, NONE, 1};
    return p;
}

INLINE uint history_of(global const PhotonRecord *record) {
    return as_uint(record->direction_history.w);
}

INLINE Photon unpack(const PhotonRecord r, const float3 origin, const int scene) {
    const Photon photon = {
        relative_to(origin, r.position_time.xyz, r.residual_wavelength.xyz),
        r.direction_history.xyz,
        r.polarization_draws.xyz,
        r.position_time.w,
        r.residual_wavelength.w,
        as_uint(r.direction_history.w),
        as_uint(r.polarization_draws.w),
        r.name.xyz,
        r.last.x,
        r.last.y,
        r.last.w == scene ? r.last.z : NONE,
        NONE,
        as_float(r.name.w),
    };
    return photon;
}

INLINE PhotonRecord pack(const Photon *p, const float3 origin, const int scene) {
    const float3 position = origin + p->position;
    const PhotonRecord record = {
        (float4)(position, p->time),
        (float4)(two_sum_error(origin, p->position, position), p->wavelength),
        (float4)(p->direction, as_float(p->history)),
        (float4)(p->polarization, as_float(p->draws)),
        (uint4)(p->name, as_uint(p->weight)),
        (int4)(p->triangle, p->solid, p->volume, scene),
    };
    return record;
}

INLINE uint2 key_of(const ulong seed) { return (uint2)((uint)seed, (uint)(seed >> 32)); }

// The photon's next random bits. They depend only on the seed, its name and its number of draws, so
// neither the batch nor the work-item can change its history.
INLINE uint4 random_bits(const Photon *p, const ulong seed) {
    return philox((uint4)(p->name, p->draws), key_of(seed));
}

// A photon's number never reaches the top two bits of the counter's second word. Those bits keep
// the other streams of random numbers apart from the photons' streams.
#define DAQ_STREAM 0x40000000u
#define CHANNEL_STREAM 0x80000000u
#define SOURCE_STREAM 0xC0000000u

INLINE float3 isotropic(const uint first, const uint second) {
    const float cosine = fma(2.0f, uniform_from(first), 0x1p-24f - 1);
    const float sine = sqrt(fma(-cosine, cosine, 1.0f)), turns = 2 * uniform_from(second);
    return (float3)(sine * cospi(turns), sine * sinpi(turns), cosine);
}

INLINE uint4 next_bits(Photon *p, const ulong seed) {
    const uint4 bits = random_bits(p, seed);
    p->draws++;
    return bits;
}
