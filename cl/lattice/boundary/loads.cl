// The force and torque on each boundary by momentum exchange, and the flux through it.
//
// Expects:
//   SUM_GROUP: the work-items of a work-group
//   FLAG_COVERED: the bit that marks a cell which a body that moves has covered
//   EXPONENT_BIAS: makes every binary exponent positive

#include "lattice/boundary/link.cl"
#include "lattice/boundary/outlet.cl"
#include "lattice/boundary/reduction.cl"

typedef struct {
    long sums[7];   // the inflow, the force and the torque
    uint exponent;  // that of a power of two which bounds the populations, plus EXPONENT_BIAS
    uint unused;
} LoadSums;

INLINE uint exponent_of(const LinkPopulations populations, const float offset, const real excess) {
    const real size =
        fmax(fabs(populations.incoming) + fabs(offset), fabs(populations.outgoing)) + fabs(excess);
    return clamp(ilogb(size), -EXPONENT_BIAS, EXPONENT_BIAS) + EXPONENT_BIAS;
}

// Each measurement has a row of sums, with an entry for each boundary. The outlets' common pressure
// counts for `share`.
#define COMMON_PARAMETERS \
    const ulong row, const uint row_length, global const Outlet *restrict outlets, const float share
#define COMMON_EXCESS (3 * share * outlets->pressure[0])

// Finds each boundary's exponent.
kernel void bound_link_populations(global const Link *restrict links, const uint count,
                                   global const LinkPopulations *restrict populations,
                                   global const LinkGroup *restrict groups,
                                   global LoadSums *loads, COMMON_PARAMETERS) {
    local uint parts[SUM_GROUP];
    loads += row * row_length;
    const size_t first = get_group_id(0) * BATCH, last = min(first + BATCH, (size_t)count) - 1;
    const uint common = links[first].boundary, group = links[first].group;
    uint own = 0;
    // Links are sorted by group and boundary, so most batches need not read them.
    if (links[last].boundary == common && links[last].group == group) {
        const float offset = groups[group].offset;
        FOR_BATCH(n, first, count) own = max(own, exponent_of(populations[n], offset, COMMON_EXCESS));
    } else FOR_BATCH(n, first, count) {
        const uint exponent = exponent_of(populations[n], groups[links[n].group].offset, COMMON_EXCESS);
        if (links[n].boundary == common) own = max(own, exponent);
        else atomic_max(&loads[links[n].boundary].exponent, exponent);
    }
    parts[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0) return;
    for (int item = 1; item < SUM_GROUP; item++) own = max(own, parts[item]);
    atomic_max(&loads[common].exponent, own);
}

// Adds up the loads, with `bits` binary digits below that exponent. The torque is about the centre
// of the boundary's corner cell. Lever arms wrap around the grid from there, as a periodic body
// does.
kernel void sum_momentum_exchange(global const Link *restrict links, const uint count,
                                  global const LinkPopulations *restrict populations,
                                  global const LinkGroup *restrict groups, global LoadSums *loads,
                                  COMMON_PARAMETERS, const int bits, global const uint *restrict corners,
                                  GRID_PARAMETERS, global const uchar *restrict flags) {
    local long parts[7 * SUM_GROUP];
    loads += row * row_length;
    const size_t first = get_group_id(0) * BATCH;
    const uint common = links[first].boundary;
    const uint usual = loads[common].exponent;
    long own[7] = {0};
    FOR_BATCH(n, first, count) {
        const Link link = links[n];
        if (flags[index_of(GRID, cell_of(&link))] & FLAG_COVERED) continue;
        const uint exponent = link.boundary == common ? usual : loads[link.boundary].exponent;
        const int shift = bits + EXPONENT_BIAS - (int)exponent;
        const long incoming =
            to_fixed_point(ldexp(stored_incoming(&link, populations[n], groups), shift));
        const long outgoing = to_fixed_point(ldexp(populations[n].outgoing, shift));
        const long held = to_fixed_point(ldexp(2 * WEIGHT[link.direction] * COMMON_EXCESS, shift));
        const long3 force = -convert_long3(velocity_of(link.direction)) * (incoming + outgoing + held);
        const int3 way = cell_of(&link) - convert_int3(vload3(link.boundary, corners));
        const long3 arm = convert_long3(way + (grid_cells(grid) & (way < 0)));
        const long3 torque = arm.yzx * force.zxy - arm.zxy * force.yzx;
        const long load[7] = {incoming - outgoing, force.x,  force.y, force.z,
                              torque.x,            torque.y, torque.z};
        UNROLL for (int k = 0; k < 7; k++) {
            if (link.boundary == common) own[k] += load[k];
            else add_to(loads[link.boundary].sums + k, load[k]);
        }
    }
    UNROLL for (int k = 0; k < 7; k++) parts[7 * get_local_id(0) + k] = own[k];
    add_for_work_group(loads[common].sums, parts, 7);
}
