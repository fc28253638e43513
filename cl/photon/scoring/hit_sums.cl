// Sums up where and when the detected photons arrive, for a run that keeps no hits. The sums are
// integers, so their order does not matter. Additions to one address wait for each other, so each
// sum has `copies`, which the warps share out.
//
// Expects:
//   DETECTED: a history bit
//   DROPPED_BITS: the low bits of a time that its bin does not tell
//   PAGE_BITS: the low bits of a bin that its page does not tell
//   COUNT_SHIFT: a bin holds its count from this bit on, and below it the sum of the dropped bits

#include "device/atomic.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

#define PAGE_WORDS (1 << (32 - DROPPED_BITS - PAGE_BITS - 5))

// An integer that sorts as the time does.
INLINE uint sortable_bits(const float time) {
    return signbit(time) ? ~as_uint(time) : as_uint(time) | 1u << 31;
}

INLINE uint own_copy(const uint copies) { return (uint)get_global_id(0) / 32 % copies; }

INLINE float3 offset_from(const float3 origin, global const PhotonRecord *photon) {
    return relative_to(origin, photon->position_time.xyz, photon->residual_wavelength.xyz);
}

// `frame` has the scene's origin, and in w the units of `positions` in a metre. `pages` gets a bit
// for each page of bins that is used, then the complement of the earliest time, and the latest.
kernel void sum_positions(global const PhotonRecord *restrict photons, const uint first,
                          const uint count, const float4 frame, const uint solids,
                          const uint copies, global ulong *restrict positions,
                          global uint *restrict pages) {
    local uint used[PAGE_WORDS + 2];
    for (uint n = get_local_id(0); n < PAGE_WORDS + 2; n += get_local_size(0)) used[n] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint earliest = UINT_MAX, latest = 0;
    for (size_t n = get_global_id(0); n < count; n += get_global_size(0)) {
        global const PhotonRecord *photon = photons + first + n;
        if (!(history_of(photon) & DETECTED)) continue;
        const uint time = sortable_bits(photon->position_time.w), solid = photon->last.y;
        const uint page = time >> (DROPPED_BITS + PAGE_BITS);
        atomic_or(used + page / 32, 1u << page % 32);
        earliest = min(earliest, time);
        latest = max(latest, time);
        if (solid >= solids) continue;
        const int3 at = convert_int3_sat_rte(offset_from(frame.xyz, photon) * frame.w);
        global ulong *sums = positions + 3 * ((size_t)own_copy(copies) * solids + solid);
        atomic_add_64(sums, (long)at.x);
        atomic_add_64(sums + 1, (long)at.y);
        atomic_add_64(sums + 2, (long)at.z);
    }
    atomic_max(used + PAGE_WORDS, ~earliest);
    atomic_max(used + PAGE_WORDS + 1, latest);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = get_local_id(0); n < PAGE_WORDS + 2; n += get_local_size(0)) {
        if (n >= PAGE_WORDS) atomic_max(pages + n, used[n]);
        else if (used[n]) atomic_or(pages + n, used[n]);
    }
}

// `slots` has the place of each used page in `bins`, from `first_page` on.
kernel void bin_times(global const PhotonRecord *restrict photons, const uint first,
                      const uint count, const uint first_page, global const uint *restrict slots,
                      const uint copies, global ulong *restrict bins) {
    for (size_t n = get_global_id(0); n < count; n += get_global_size(0)) {
        global const PhotonRecord *photon = photons + first + n;
        if (!(history_of(photon) & DETECTED)) continue;
        const uint time = sortable_bits(photon->position_time.w), bin = time >> DROPPED_BITS;
        const uint slot = slots[(bin >> PAGE_BITS) - first_page] * copies + own_copy(copies);
        atomic_add_64(bins + (slot << PAGE_BITS | bin % (1 << PAGE_BITS)),
                      (ulong)1 << COUNT_SHIFT | time % (1 << DROPPED_BITS));
    }
}

// Lists the bins that are not empty, each with its place among the used pages, in any order.
kernel void list_bins(global const ulong *restrict bins, const uint count, const uint copies,
                      global uint *restrict listed, global ulong2 *restrict list) {
    const uint n = get_global_id(0), page = n >> PAGE_BITS, bin = n % (1 << PAGE_BITS);
    ulong sum = 0;
    for (uint copy = 0; n < count && copy < copies; copy++)
        sum += bins[(page * copies + copy) << PAGE_BITS | bin];
    if (sum) list[atomic_inc(listed)] = (ulong2)(n, sum);
}

// `sky` gets the count and the sum of the times in each degree of azimuth and elevation, as seen
// from `view`. Its w component is the unit of those times.
kernel void sum_sky(global const PhotonRecord *restrict photons, const uint first, const uint count,
                    const float4 frame, const float4 view, const uint copies,
                    global ulong *restrict sky) {
    for (size_t n = get_global_id(0); n < count; n += get_global_size(0)) {
        global const PhotonRecord *photon = photons + first + n;
        if (!(history_of(photon) & DETECTED)) continue;
        const float3 seen = offset_from(frame.xyz, photon) - view.xyz;
        const uint azimuth = min(convert_uint_sat(180 * atan2pi(seen.y, seen.x) + 180), 359u);
        const float height = 180 * atan2pi(seen.z, sqrt(dot(seen.xy, seen.xy))) + 90;
        global ulong *sums =
            sky + 2 * ((own_copy(copies) * 360 + azimuth) * 180 + min(convert_uint_sat(height), 179u));
        atomic_add_64(sums, 1);
        atomic_add_64(sums + 1, (long)convert_int_sat_rte(photon->position_time.w / view.w));
    }
}
