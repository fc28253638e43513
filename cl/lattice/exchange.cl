// Sums over links of what crosses them. They are in fixed point, so their order does not matter.
// Each has a unit of its own, so that slow flows and scalars of any size keep their digits.
//
// A work-group takes a block of links. It adds up those that share a sum with the block's first,
// which is nearly all of them, so that few work-items contend for that sum.

#define BLOCK (SUM_GROUP * LINKS_PER_ITEM)
#define FOR_BLOCK(n, first, stop) \
    for (size_t n = first + get_local_id(0); n < min(first + BLOCK, (size_t)stop); n += SUM_GROUP)

INLINE long fixed(const real scaled) { return convert_long_sat_rte(scaled); }

// A pool gains less than 8 times its weight, which this scale makes fill 62 bits.
INLINE float scale_of(global const Pool *pool) {
    return ldexp(1.0f, POOL_BITS - ilogb(pool->weight));
}

// OpenCL 1.2 has no atomics of 64 bits, so the carry is passed on by hand.
INLINE void add_to(global uint *sum, const long value) {
    const uint low = (uint)value, carry = atomic_add(sum, low) + low < low;
    const uint high = (uint)(value >> 32) + carry;
    if (high != 0) atomic_add(sum + 1, high);
}

// Adds up `count` parts of each work-item, which lie side by side in `parts`.
INLINE void add_for_group(global uint *sums, local const long *parts, const int count) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int k = get_local_id(0);
    if (k >= count) return;
    long sum = 0;
    for (int item = 0; item < SUM_GROUP; item++) sum += parts[count * item + k];
    add_to(sums + 2 * k, sum);
}

// What the memory will hold of the population that arrives, which in f16 is not all of it.
INLINE real kept(const Link *link, const Traffic traffic, global const Pool *pools) {
    return decode(encode(arriving_along(link, traffic, pools)));
}

// Each boundary has eight sums of two words. The last is the binary exponent of a bound on its
// populations, plus EXPONENT_BIAS.
#define EXPONENT_OF(boundary) (sums + 2 * (8 * (size_t)(boundary) + 7))

INLINE uint exponent_of(const Traffic traffic, const float offset) {
    const real size = fmax(fabs(traffic.arriving) + fabs(offset), fabs(traffic.sent));
    return clamp(ilogb(size), -EXPONENT_BIAS, EXPONENT_BIAS) + EXPONENT_BIAS;
}

kernel void bound_loads(global const Link *restrict links, const uint count,
                        global const Traffic *restrict traffic, global const Pool *restrict pools,
                        global uint *sums) {
    local uint parts[SUM_GROUP];
    const size_t first = get_group_id(0) * BLOCK, last = min(first + BLOCK, (size_t)count) - 1;
    const uint shared = links[first].boundary, pool = links[first].pool;
    uint own = 0;
    // Links are sorted by pool and boundary, so most blocks need not read them.
    if (links[last].boundary == shared && links[last].pool == pool) {
        const float offset = pools[pool].offset;
        FOR_BLOCK(n, first, count) own = max(own, exponent_of(traffic[n], offset));
    } else FOR_BLOCK(n, first, count) {
        const uint exponent = exponent_of(traffic[n], pools[links[n].pool].offset);
        if (links[n].boundary == shared) own = max(own, exponent);
        else atomic_max(EXPONENT_OF(links[n].boundary), exponent);
    }
    parts[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0) return;
    for (int item = 1; item < SUM_GROUP; item++) own = max(own, parts[item]);
    atomic_max(EXPONENT_OF(shared), own);
}

// The other seven, with `bits` below that exponent: what enters the fluid; the force on the
// boundary, by momentum exchange; and its torque about the centre of the cell at its `corner`. Arms
// wrap around the grid from there, as a periodic body does.
kernel void sum_loads(global const Link *restrict links, const uint count,
                      global const Traffic *restrict traffic, global const Pool *restrict pools,
                      global uint *sums, const int bits, global const uint *restrict corners,
                      const Grid grid) {
    local long parts[7 * SUM_GROUP];
    const size_t first = get_group_id(0) * BLOCK;
    const uint shared = links[first].boundary;
    const uint usual = *EXPONENT_OF(shared);
    long own[7] = {0};
    FOR_BLOCK(n, first, count) {
        const Link link = links[n];
        const uint exponent = link.boundary == shared ? usual : *EXPONENT_OF(link.boundary);
        const int shift = bits + EXPONENT_BIAS - (int)exponent;
        const long arriving = fixed(ldexp(kept(&link, traffic[n], pools), shift));
        const long sent = fixed(ldexp(traffic[n].sent, shift));
        const long3 force = -convert_long3(velocity_of(link.direction)) * (arriving + sent);
        const int3 way = cell_of(&link) - convert_int3(vload3(link.boundary, corners));
        const long3 arm = convert_long3(way + ((int3)(grid.nx, grid.ny, grid.nz) & (way < 0)));
        const long3 torque = arm.yzx * force.zxy - arm.zxy * force.yzx;
        const long load[7] = {arriving - sent, force.x,  force.y, force.z,
                              torque.x,        torque.y, torque.z};
        UNROLL for (int k = 0; k < 7; k++) {
            if (link.boundary == shared) own[k] += load[k];
            else add_to(sums + 2 * (8 * link.boundary + k), load[k]);
        }
    }
    UNROLL for (int k = 0; k < 7; k++) parts[7 * get_local_id(0) + k] = own[k];
    add_for_group(sums + 2 * 8 * shared, parts, 7);
}

INLINE long gain_along(const Link link, const Traffic traffic, global const Pool *pools,
                       const float scale) {
    return fixed(scale * kept(&link, traffic, pools)) - fixed(scale * traffic.sent);
}

// What enters the fluid through the links from `start` up to `stop`, for each of their pools.
kernel void sum_pools(global const Link *restrict links, const uint start, const uint stop,
                      global const Traffic *restrict traffic, global Pool *pools) {
    local long parts[SUM_GROUP];
    const size_t first = start + get_group_id(0) * BLOCK;
    const size_t last = min(first + BLOCK, (size_t)stop) - 1;
    const uint shared = links[first].pool;
    long own = 0;
    // Links are sorted by pool, so most blocks have one. A loop without branches lets their loads
    // overlap, which matters since an outflow needs this at every step.
    if (links[last].pool == shared) {
        const float scale = scale_of(pools + shared);
        UNROLL for (int k = 0; k < LINKS_PER_ITEM; k++) {
            const size_t wanted = first + k * SUM_GROUP + get_local_id(0), n = min(wanted, last);
            const Link link = {.pool = shared, .direction = links[n].direction};
            const long gained = gain_along(link, traffic[n], pools, scale);
            own += n == wanted ? gained : 0;
        }
    } else FOR_BLOCK(n, first, stop) {
        const Link link = links[n];
        const long gained = gain_along(link, traffic[n], pools, scale_of(pools + link.pool));
        if (link.pool == shared) own += gained;
        else add_to(pools[link.pool].gained, gained);
    }
    parts[get_local_id(0)] = own;
    add_for_group(pools[shared].gained, parts, 1);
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
    pool->offset -= take_gain(pool) / (2 * pool->weight * scale_of(pool));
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
    const float per_speed = 6 * pool->weight * scale_of(pool), u = pool->calm / per_speed;
    const float wave_speed = u + sqrt(fma(u, u, 1.0f / 3));
    const float change = (leaving - pool->calm) / per_speed + pool->offset / 6;
    pool->offset = change / (wave_speed / 2 + 1.0f / 6);
    pool->calm += convert_long_sat_rte(pool->rate * wave_speed * pool->offset / 2 * per_speed);
}
