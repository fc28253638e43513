// The mass that enters through each group of links. A boundary condition's own kernel then turns it
// into the group's offset.
//
// Expects:
//   SUM_GROUP, LINKS_PER_ITEM: the work-items of a work-group, and the links of each
//   GROUP_BITS: the binary digits of a group's sums below its weight's leading one

#include "lattice/boundary/link.cl"
#include "lattice/boundary/reduction.cl"

// A group gains less than 8 times its weight, which fills 62 bits at this scale.
INLINE float fixed_point_scale(const float weight) { return ldexp(1.0f, GROUP_BITS - ilogb(weight)); }

// The incoming population counts as memory will hold it.
INLINE long gain_along(const int direction, const LinkPopulations populations, const float offset,
                       const float scale) {
    const real incoming = decode(encode(fma(WEIGHT[direction], (real)offset, populations.incoming)));
    return to_fixed_point(scale * incoming) - to_fixed_point(scale * populations.outgoing);
}

// Adds what enters the fluid through the links from `start` up to `stop` to their groups.
kernel void sum_group_gains(global const Link *restrict links, const uint start, const uint stop,
                            global const LinkPopulations *restrict populations,
                            global LinkGroup *groups) {
    local long parts[SUM_GROUP];
    const size_t first = start + get_group_id(0) * BATCH;
    const size_t last = min(first + BATCH, (size_t)stop) - 1;
    const uint common = links[first].group;
    long own = 0;
    // Links are sorted by group, so most batches have only one. A loop without branches lets its
    // loads overlap, which matters because an outlet needs this sum at every step.
    if (links[last].group == common) {
        const float scale = fixed_point_scale(groups[common].weight), offset = groups[common].offset;
        UNROLL for (int k = 0; k < LINKS_PER_ITEM; k++) {
            const size_t wanted = first + k * SUM_GROUP + get_local_id(0), n = min(wanted, last);
            const long gained = gain_along(links[n].direction, populations[n], offset, scale);
            own += n == wanted ? gained : 0;
        }
    } else FOR_BATCH(n, first, stop) {
        const Link link = links[n];
        const float scale = fixed_point_scale(groups[link.group].weight);
        const long gained = gain_along(link.direction, populations[n], groups[link.group].offset, scale);
        if (link.group == common) own += gained;
        else add_to(&groups[link.group].gained, gained);
    }
    parts[get_local_id(0)] = own;
    add_for_work_group(&groups[common].gained, parts, 1);
}

// Returns a group's gain, and resets it for the next sum.
INLINE long take_gain(global LinkGroup *group) {
    const long gained = group->gained;
    group->gained = 0;
    return gained;
}

// NVIDIA's driver takes three times as long to queue a copy of a buffer.
kernel void copy_groups(global const LinkGroup *restrict from, global LinkGroup *restrict to, const uint count) {
    if (get_global_id(0) < count) to[get_global_id(0)] = from[get_global_id(0)];
}
