// Sums over links of what crosses them. They are in fixed point, so their order does not matter.
// A work-item takes LINKS_PER_ITEM links, and adds to a sum once it leaves that sum's links.

INLINE long fixed(const real value) { return convert_long_sat_rte(value * FIXED_ONE); }

// OpenCL 1.2 has no atomics of 64 bits, so the carry is passed on by hand.
INLINE void add_to(global uint *sum, const long value) {
    const uint low = (uint)value, carry = atomic_add(sum, low) + low < low;
    const uint high = (uint)(value >> 32) + carry;
    if (high != 0) atomic_add(sum + 1, high);
}

// What the memory will hold of the population that arrives, which in f16 is not all of it.
INLINE long kept(const Link *link, const Traffic traffic, global const Pool *pools) {
    return fixed(decode(encode(arriving_along(link, traffic, pools))));
}

// For each boundary, eight sums: what enters the fluid; the force on the boundary, by momentum
// exchange; its torque about the centre of cell 0; and one that is unused.
kernel void sum_loads(global const Link *restrict links, const uint count,
                      global const Traffic *restrict traffic, global const Pool *restrict pools,
                      global uint *sums) {
    const size_t first = get_global_id(0) * LINKS_PER_ITEM;
    const size_t end = min(first + LINKS_PER_ITEM, (size_t)count);
    long own[7] = {0};
    for (size_t n = first; n < end; n++) {
        const Link link = links[n];
        const long arriving = kept(&link, traffic[n], pools), sent = fixed(traffic[n].sent);
        const long3 force = -convert_long3(velocity_of(link.direction)) * (arriving + sent);
        const long3 arm = convert_long3(cell_of(&link));
        const long3 torque = arm.yzx * force.zxy - arm.zxy * force.yzx;
        const long parts[7] = {arriving - sent, force.x,  force.y, force.z,
                               torque.x,        torque.y, torque.z};
        const bool last = n + 1 == end || links[n + 1].boundary != link.boundary;
        UNROLL for (int k = 0; k < 7; k++) {
            own[k] += parts[k];
            if (last) {
                add_to(sums + 2 * (8 * link.boundary + k), own[k]);
                own[k] = 0;
            }
        }
    }
}

// What enters the fluid through the links from `start` up to `stop`, for each of their pools.
kernel void sum_pools(global const Link *restrict links, const uint start, const uint stop,
                      global const Traffic *restrict traffic, global Pool *pools) {
    const size_t first = start + get_global_id(0) * LINKS_PER_ITEM;
    const size_t end = min(first + LINKS_PER_ITEM, (size_t)stop);
    long gained = 0;
    for (size_t n = first; n < end; n++) {
        const Link link = links[n];
        gained += kept(&link, traffic[n], pools) - fixed(traffic[n].sent);
        if (n + 1 == end || links[n + 1].pool != link.pool) {
            add_to(pools[link.pool].gained, gained);
            gained = 0;
        }
    }
}

INLINE long take_gain(global Pool *pool) {
    const long gained = upsample((int)pool->gained[1], pool->gained[0]);
    pool->gained[0] = pool->gained[1] = 0;
    return gained;
}

// Interpolation lets a little fluid through a curved wall. Each stretch of wall gets back what it
// loses, spread evenly: giving it back cell by cell would cost an order of accuracy.
kernel void seal_walls(global Pool *pools, const uint start, const uint stop) {
    if (start + get_global_id(0) >= stop) return;
    global Pool *pool = pools + start + get_global_id(0);
    pool->offset -= take_gain(pool) / (2 * FIXED_ONE * pool->weight);
}

// In a plane wave that leaves, the density is the velocity's change over the wave's speed. An
// outflow takes that density, with the change measured from a `calm` flow that follows slowly, as
// in Rudy and Strikwerda, J. Comput. Phys. 36, 55 (1980). Only the mean over the face counts, so a
// vortex leaves at an even pressure. The offset is twice the density, and acts back on the flow.
kernel void absorb_waves(global Pool *pools, const uint start, const uint stop) {
    if (start + get_global_id(0) >= stop) return;
    global Pool *pool = pools + start + get_global_id(0);
    const long leaving = -take_gain(pool);
    if (!pool->started) pool->calm = leaving;
    pool->started = true;
    const float per_speed = 6 * pool->weight * FIXED_ONE, u = pool->calm / per_speed;
    const float wave_speed = u + sqrt(fma(u, u, 1.0f / 3));
    const float change = (leaving - pool->calm) / per_speed + pool->offset / 6;
    pool->offset = change / (wave_speed / 2 + 1.0f / 6);
    pool->calm += convert_long_sat_rte(pool->rate * wave_speed * pool->offset / 2 * per_speed);
}
