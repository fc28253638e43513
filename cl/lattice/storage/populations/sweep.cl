// One step of the fluid or of a scalar that is stored as populations: stream, `update_cell`, store.
//
// The bulk's launch is dense, and each work-item takes LANES neighbouring cells of a row. A lane
// whose flag is not FLAG_BULK returns each population the way it came. In place that leaves its
// slots unchanged for the launch over listed cells, which has a work-item for each cell.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   LANES: the cells that one work-item takes
//   INDEX: the integer type of a cell's index
//   IN_PLACE: 1 if populations stream within one set of planes
//   SWEEP: the kernel's name, before `_even` or `_odd`
//   LISTED: 1 for a launch over listed cells, and 0 for the bulk
//   SKIP_SOLID: 1 to test the flags before loading populations
//   Update, UPDATE, UPDATE_PARAMETERS, update_cell: from a collision's file, or `step/scalar.cl`

#include "lattice/storage/divergence.cl"
#include "lattice/storage/populations/access.cl"

INLINE void sweep(const Populations *p, const ulong step, const int3 cell, const truths active,
                  const Update *update, global Divergence *divergence, const uint field) {
    reals f[Q], out[Q];
    load_incoming(p, cell, f);
    const INDEX at = index_of(p->grid, cell);
    const truths failed = active & update_cell(update, cell, at, step, active, f, out);
    FOR_DIRECTIONS(i) out[i] = select(f[opposite(i)], out[i], active);
    store_outgoing(p, cell, out);
    record_divergence(divergence, failed, field, step, cell);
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
    // Waiting for the flags delays every other load, which pays only if many cells are solid.
    return !SKIP_SOLID || ANY(*active);
}
#endif

#define SWEEP_KERNEL(parity, odd)                                              \
    kernel void PASTE(SWEEP, parity)(POPULATION_PARAMETERS, SITE_PARAMETERS,   \
                                     global Divergence *divergence,            \
                                     const uint field, UPDATE_PARAMETERS) {    \
        const Populations p = POPULATIONS(odd);                                \
        const Update update = UPDATE;                                          \
        int3 cell;                                                             \
        truths active;                                                         \
        if (!find_work(p.grid, SITE, &cell, &active)) return;                  \
        sweep(&p, step, cell, active, &update, divergence, field);             \
    }

SWEEP_KERNEL(_even, false)
#if IN_PLACE
SWEEP_KERNEL(_odd, true)
#endif
