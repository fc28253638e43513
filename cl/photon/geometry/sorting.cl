// Sorts rays by a counting sort, so that neighbouring work-items traverse the same BVH nodes. The
// order changes no result.
//
// A ray's bin is the point at which it would leave the scene's bounding box. In a detector that is
// near what the ray hits, wherever it starts.
//
// Expects:
//   PATCH: the number of bins that stay together in the order

#include <schlieren/queue.cl>

#include "photon/photon.cl"
#include "photon/vector.cl"

// Each face of the box has 4 to the power of `bits` bins.
typedef struct {
    float4 low;        // relative to the coordinates of the rays
    float4 per_metre;  // so that the box goes from 0 to 1
    uint bits;
    uint unused[3];
} SortBins;

INLINE uint spread_bits(uint v) {
    v = (v | v << 8) & 0x00FF00FF;
    v = (v | v << 4) & 0x0F0F0F0F;
    v = (v | v << 2) & 0x33333333;
    return (v | v << 1) & 0x55555555;
}

// Counts the ray, and returns its bin and its rank within that bin.
INLINE uint2 count_ray(const SortBins bins, global uint *counts, const float3 origin,
                       const float3 direction) {
    const float3 from = (origin - bins.low.xyz) * bins.per_metre.xyz;
    const float3 velocity = direction * bins.per_metre.xyz;
    const int3 rises = !signbit(velocity);
    const float3 exits = (select((float3)0, (float3)1, rises) - from) / velocity;
    const float exit = fmin(exits.x, fmin(exits.y, exits.z));
    const uint side = 1 << bins.bits;
    const uint3 at = min(convert_uint3_sat(along(from, exit, velocity) * (float)side), side - 1);
    const uint3 on = exit == exits.x   ? (uint3)(at.yz, rises.x & 1)
                     : exit == exits.y ? (uint3)(at.xz, 2 + (rises.y & 1))
                                       : (uint3)(at.xy, 4 + (rises.z & 1));
    const uint bin = on.z << 2 * bins.bits | spread_bits(on.x) | spread_bits(on.y) << 1;
    return (uint2)(bin, atomic_inc(counts + bin));
}

kernel void rank_rays(global const float4 *restrict rays, const uint count, const SortBins bins,
                      global uint *restrict counts, global uint2 *restrict ranks) {
    const size_t n = get_global_id(0);
    if (n < count) ranks[n] = count_ray(bins, counts, rays[3 * n].xyz, rays[3 * n + 2].xyz);
}

kernel void rank_photons(global const PhotonRecord *restrict photons, const uint count,
                         const SortBins bins, global uint *restrict counts,
                         QUEUE_OUTPUT(uint2, ranks)) {
    const size_t n = get_global_id(0);
    if (n >= count) return;
    ranks[n] =
        count_ray(bins, counts, photons[n].position_time.xyz, photons[n].direction_history.xyz);
}

// Turns counts into start offsets, with one work-item per patch of bins. Patches may come in any
// order. The count after the last patch is their running total.
kernel void find_starts(global uint4 *restrict counts, const uint patches) {
    if (get_global_id(0) >= patches) return;
    global uint4 *own = counts + get_global_id(0) * (PATCH / 4);
    uint4 sums = 0;
    for (int n = 0; n < PATCH / 4; n++) sums += own[n];
    uint start =
        atomic_add((global uint *)counts + patches * PATCH, sums.x + sums.y + sums.z + sums.w);
    for (int n = 0; n < PATCH / 4; n++) {
        const uint4 c = own[n];
        own[n] = start + (uint4)(0, c.x, c.x + c.y, c.x + c.y + c.z);
        start += c.x + c.y + c.z + c.w;
    }
}

// The second axis of the launch counts passes, each of which takes some of the patches. What it writes
// then fits into a GPU's cache, where scattered entries join into whole lines.
INLINE bool is_in_pass(const uint2 rank) {
    return rank.x / PATCH % (uint)get_global_size(1) == get_global_id(1);
}

kernel void order_rays(global const uint2 *restrict ranks, const uint count,
                       global const uint *restrict starts, global uint *restrict order) {
    const size_t n = get_global_id(0);
    if (n < count && is_in_pass(ranks[n])) order[starts[ranks[n].x] + ranks[n].y] = n;
}

// Writes the `QueuedPhoton` entries of propagate.cl: a photon's index, and zero steps taken.
kernel void order_photons(QUEUE_INPUT(uint2, ranks), const uint count,
                          global const uint *restrict starts, QUEUE_OUTPUT(uint2, pending)) {
    const size_t n = get_global_id(0);
    if (n < count && is_in_pass(ranks[n])) pending[starts[ranks[n].x] + ranks[n].y] = (uint2)(n, 0);
    if (n == 0 && get_global_id(1) == 0) pending_cursor->length = count;
}
