// One step of the fluid or of a scalar: streams, calls `update_cell`, and stores.
//
// The bulk's launch is dense, and a work-item takes LANES neighbouring cells of a row. A lane whose
// flag is not FLAG_BULK hands each population back the way it came. In place that leaves its slots
// as they were, for the launch over listed cells, which has a work-item for each.

INLINE void sweep(const Populations *p, const ulong step, const int3 cell, const truths active,
                  const Update *update, global Alarm *alarm, const uint culprit) {
    reals f[Q], out[Q];
    load_incoming(p, cell, f);
    const INDEX at = index_of(p->grid, cell);
    const truths failed = active & update_cell(update, cell, at, step, active, f, out);
    FOR_DIRECTIONS(i) out[i] = select(f[opposite(i)], out[i], active);
    store_outgoing(p, cell, out);
    raise_alarm(alarm, failed, culprit, step, cell);
}

#if LISTED
#define SITE_PARAMETERS global const uint *restrict cells, const uint count
#define SITE cells, count

INLINE bool find_work(const Grid grid, SITE_PARAMETERS, int3 *cell, truths *active) {
    if (get_global_id(0) >= count) return false;
    *cell = convert_int3(vload3(get_global_id(0), cells));
    *active = true;
    return true;
}
#else
#define SITE_PARAMETERS global const uchar *restrict flags, const Layers layers
#define SITE flags, layers

INLINE bool find_work(const Grid grid, SITE_PARAMETERS, int3 *cell, truths *active) {
    const int x = get_global_id(0) * LANES;
    const int layer = layers.from + (int)get_global_id(LAST) * layers.stride;
    *cell = D == 3 ? (int3)(x, get_global_id(1), layer) : (int3)(x, layer, 0);
    if (x >= grid.pitch || cell->y >= (D == 3 ? grid.ny : layers.to)) return false;
    *active = is_bulk(FLAGS_OF(flags, index_of(grid, *cell)));
    // Waiting for the flags delays every other load, which pays only if much is solid.
    return !SKIP_SOLID || ANY(*active);
}
#endif

#define SWEEP_KERNEL(parity, odd)                                                                \
    kernel void PASTE(SWEEP, parity)(POPULATION_PARAMETERS, SITE_PARAMETERS,                     \
                                     global Alarm *alarm, const uint culprit,                    \
                                     UPDATE_PARAMETERS) {                                        \
        const Populations p = POPULATIONS(odd);                                                  \
        const Update update = UPDATE;                                                            \
        int3 cell;                                                                               \
        truths active;                                                                           \
        if (!find_work(p.grid, SITE, &cell, &active)) return;                                    \
        sweep(&p, step, cell, active, &update, alarm, culprit);                                  \
    }

SWEEP_KERNEL(_even, false)
#if IN_PLACE
SWEEP_KERNEL(_odd, true)
#endif
