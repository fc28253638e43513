// A 32-bit sum in front of each 64-bit one, which then gets only the carries. A grid of those takes
// half as much of the cache, and an addition that misses the cache takes many times as long.
//
// A carry is known only once the sum's old value has arrived. So a flight's additions are queued,
// and are under way while the next flight is sampled.
//
// Expects:
//   LOSSES: whether the absorbed power is scored
//   NARROW_SUMS: whether the fluence has these sums

#include "device/atomic.cl"
#include "photon/scoring/fluence.cl"
#include "photon/vector.cl"

// The old values of the sums of the paths and of the losses.
typedef struct {
    uint2 of[QUEUED_ADDITIONS];
} OldSums;

INLINE OldSums begin_additions(const Scorer *s) {
    OldSums old;
#pragma unroll
    for (int k = 0; k < QUEUED_ADDITIONS; k++) {
        const Addition own = s->queued[k];
        old.of[k] = 0;
        if (NARROW_SUMS && own.amounts.x)
            old.of[k].x = atomic_add(s->narrow + own.index, own.amounts.x);
        if (NARROW_SUMS && LOSSES && own.amounts.y)
            old.of[k].y = atomic_add(s->narrow + (s->grid.count + own.index), own.amounts.y);
    }
    return old;
}

// Empties the queue.
INLINE void finish_additions(Scorer *s, const OldSums *old) {
    if (!NARROW_SUMS) return;
    int2 carries = 0;
#pragma unroll
    for (int k = 0; k < QUEUED_ADDITIONS; k++) carries |= old->of[k] > ~s->queued[k].amounts;
    if (carries.x | carries.y) {
#pragma unroll
        for (int k = 0; k < QUEUED_ADDITIONS; k++) {
            const Addition own = s->queued[k];
            if (old->of[k].x > ~own.amounts.x) atomic_add_64(s->paths + own.index, 1ul << 32);
            if (old->of[k].y > ~own.amounts.y) atomic_add_64(s->losses + own.index, 1ul << 32);
        }
    }
#pragma unroll
    for (int k = 0; k < QUEUED_ADDITIONS; k++) s->queued[k] = (Addition){0};
}

INLINE void add_queued(Scorer *s) {
    const OldSums old = begin_additions(s);
    finish_additions(s, &old);
}

// Adds the narrow sums from `first` on to `count` wide ones.
kernel void widen_sums(global ulong *restrict wide, global const uint *restrict narrow,
                       const uint first, const uint count) {
    const size_t n = get_global_id(0);
    if (n < count && narrow[first + n]) atomic_add_64(wide + n, narrow[first + n]);
}
