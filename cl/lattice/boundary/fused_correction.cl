// Sums and corrects the first group of links in the launch that gathers them, which saves two launches.
//
// Each work-group adds its part of the gain, and counts itself. The one that comes last applies the
// correction. None waits for another, and they share nothing but atomic operations.
//
// Expects:
//   SUM_GROUP: the work-items of a work-group
//   CORRECT_GROUP: the boundary condition's function, which takes a group with its gain

#include "lattice/boundary/groups.cl"

typedef struct {
    long parts[SUM_GROUP];
    float offset;
} GroupSum;

// Returns whether this work-group is the last of `count`. The links that are in no group have no
// gain, so theirs counts the work-groups.
INLINE bool add_and_count(global LinkGroup *groups, const ulong gain, const uint count) {
    global uint *words = (global uint *)&groups[1].gained, *arrivals = (global uint *)&groups[0].gained;
    const uint low = gain, carry = atomic_add(words, low) + low < low;
    const uint before = atomic_add(words + 1, (gain >> 32) + carry);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    // OpenCL 1.2 orders nothing between work-groups. The offset is zero, and makes the count wait for
    // the result of the addition.
    if (atomic_add(arrivals, 1 + (before & (uint)get_global_offset(0))) + 1 < count) return false;
    atomic_xchg(arrivals, 0);
    return true;
}

// The group has the first `links` work-items of the launch.
INLINE void correct_first_group(global LinkGroup *groups, const uint links, const int direction,
                                const LinkPopulations found, local GroupSum *sum) {
    global LinkGroup *group = groups + 1;
    const bool leads = get_local_id(0) == 0 && get_global_id(0) < links;
    if (leads) sum->offset = as_float(atomic_or((global uint *)&group->offset, 0));
    barrier(CLK_LOCAL_MEM_FENCE);
    long gain = 0;
    if (get_global_id(0) < links) gain = gain_along(direction, found, sum->offset, fixed_point_scale(group->weight));
    sum->parts[get_local_id(0)] = gain;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!leads) return;
    for (int item = 1; item < SUM_GROUP; item++) gain += sum->parts[item];
    if (!add_and_count(groups, gain, (links + SUM_GROUP - 1) / SUM_GROUP)) return;

    global uint *words = (global uint *)&group->gained;
    const long gained = upsample(atomic_xchg(words + 1, 0), atomic_xchg(words, 0));
    LinkGroup own = {gained, group->mean_outflow, sum->offset, group->weight, group->rate, group->started};
    CORRECT_GROUP(&own);
    group->mean_outflow = own.mean_outflow;
    group->started = own.started;
    atomic_xchg(&group->offset, own.offset);
}
