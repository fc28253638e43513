// One step of the bulk: a work-item streams and collides LANES neighbouring cells of a row.
//
// The launch is dense. A lane whose flag is not FLAG_BULK hands each population back the way it
// came. In place that leaves its slots as they were, for the kernel that updates listed cells.

INLINE void update_lanes(const Populations *p, const ulong step, global const uchar *flags,
                         const Rates rates, global Alarm *alarm) {
    const int3 cell = (int3)(get_global_id(0) * LANES, get_global_id(1), get_global_id(2));
    if (cell.x >= PITCH || cell.y >= NY) return;

    const WIDE(uchar) flag =
        *(global const WIDE(uchar) *)(flags + (row_start(cell.y, cell.z) + cell.x));
    const truths active = PASTE(convert_, WIDE(TRUTH_TYPE))(flag) == FLAG_BULK;
    // Waiting for the flags delays every other load, which pays only if much is solid.
    if (SKIP_SOLID && !ANY(active)) return;

    reals f[Q], out[Q];
    load_incoming(p, cell, f);
    const Moments m = moments_of(f);
    collide(f, &m, rates, out);
    FOR_DIRECTIONS(i) out[i] = select(f[opposite(i)], out[i], active);
    store_outgoing(p, cell, out);

    const truths failed = active & diverged(&m);
    if (ANY(failed)) {
        TRUTH_TYPE lanes[LANES];
        SCATTER(failed, lanes);
        int first = 0;
        UNROLL for (int lane = LANES - 1; lane >= 0; lane--) first = lanes[lane] ? lane : first;
        raise_alarm(alarm, step, cell + (int3)(first, 0, 0));
    }
}

kernel void bulk_even(POPULATION_PARAMETERS, global const uchar *restrict flags, const Rates rates,
                      global Alarm *alarm) {
    const Populations p = POPULATIONS(false);
    update_lanes(&p, step, flags, rates, alarm);
}

#if IN_PLACE
kernel void bulk_odd(POPULATION_PARAMETERS, global const uchar *restrict flags, const Rates rates,
                     global Alarm *alarm) {
    const Populations p = POPULATIONS(true);
    update_lanes(&p, step, flags, rates, alarm);
}
#endif
