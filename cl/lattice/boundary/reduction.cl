// Sums over links. They are in fixed point, so their order does not matter. Each sum has a unit of
// its own, so that slow flows and scalars of any size keep their digits.
//
// A work-group takes a batch of links. It adds up in local memory those that belong to the same sum
// as the batch's first link. That is nearly all of them, so few work-items contend for that sum.
//
// Expects:
//   SUM_GROUP, LINKS_PER_ITEM: the work-items of a work-group, and the links of each

#include "device/atomic.cl"
#include "lattice/model/lanes.cl"

#define BATCH (SUM_GROUP * LINKS_PER_ITEM)
#define FOR_BATCH(n, first, stop) \
    for (size_t n = first + get_local_id(0); n < min(first + BATCH, (size_t)stop); n += SUM_GROUP)

INLINE long to_fixed_point(const real scaled) { return convert_long_sat_rte(scaled); }

INLINE void add_to(global long *sum, const long value) {
    atomic_add_64((global ulong *)sum, (ulong)value);
}

// Adds to `count` sums the parts of all work-items, each of which has `count` parts side by side.
INLINE void add_for_work_group(global long *sums, local const long *parts, const int count) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int k = get_local_id(0);
    if (k >= count) return;
    long sum = 0;
    for (int item = 0; item < SUM_GROUP; item++) sum += parts[count * item + k];
    add_to(sums + k, sum);
}
