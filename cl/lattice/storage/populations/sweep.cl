// One step of the fluid or of a scalar that is stored as populations: stream, `update_cell`, store.
//
// The bulk's launch covers a box, and each work-item takes LANES neighbouring cells of a row. A lane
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
//   SPARSE_GRID: 1 if the block is sparse
//   SKIP_SOLID: 1 to test the flags before loading populations
//   PLAIN_COPY: 1 for a large grid on a CPU, which has a second sweep for the vectors that need no masks
//   PULLS_LINKS: 1 if the deferred links have not been stored
//   Pull, PULL, PULL_PARAMETERS, pulled_range, pull_links: from `boundary/pull.cl`, if so
//   Update, UPDATE, UPDATE_PARAMETERS, update_cell: from a collision's file, or `step/scalar.cl`

#include "lattice/storage/divergence.cl"
#include "lattice/storage/populations/access.cl"
#include "lattice/storage/swept_box.cl"

// A CPU's own prefetcher follows too few streams. This is some cache lines, in cells.
#define PREFETCH_DISTANCE 64

#if !PULLS_LINKS
#define PULL_PARAMETERS
#define PULL 0
typedef int Pull;
#endif

INLINE void sweep(const Populations *p, const ulong step, const int3 cell, const truths active,
                  const Update *update, const Pull *pull, global Divergence *divergence,
                  const uint field) {
    reals f[Q], out[Q];
    const INDEX at = index_of(p->grid, cell);
    load_incoming(p, cell, f);
    if (PLAIN_COPY) prefetch_incoming(p, cell, PREFETCH_DISTANCE);
#if PULLS_LINKS
    pull_links(pull, at, pulled_range(pull, at), f);
#endif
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
// A sparse block lists the first cells of the tiles that the launch covers.
#if SPARSE_GRID
#define SITE_PARAMETERS \
    global const uchar *flags, const SweptBox box, global const int *corners, const uint count
#define SITE flags, box, corners, count
#else
#define SITE_PARAMETERS global const uchar *restrict flags, const SweptBox box
#define SITE flags, box
#endif

INLINE bool find_work(const Grid grid, SITE_PARAMETERS, int3 *cell, truths *active) {
    const int3 min = swept_min(grid, box), max = swept_max(grid, box);
#if SPARSE_GRID
    if (get_global_id(0) * LANES / SPARSE_TILE_CELLS >= count) return false;
    *cell = cell_among_tiles(corners, get_global_id(0) * LANES);
    if (any(*cell < min || *cell >= max)) return false;
#else
    // Adding vectors would hide from a CPU's compiler that the row is the same for many work-items.
    *cell = (int3)(min.x + (int)get_global_id(0) * LANES, min.y + (int)get_global_id(1),
                   min.z + (D == 3 ? (int)get_global_id(2) : 0));
    if (cell->x >= max.x || cell->y >= max.y) return false;
#endif
    *active = is_bulk(FLAGS_OF(flags, index_of(grid, *cell)));
    // Waiting for the flags delays every other load, which pays only if many cells are solid.
    return !SKIP_SOLID || ANY(*active);
}
#endif

// Most vectors lie in the bulk and do not wrap. A CPU has a second copy of the sweep for those, which
// needs no masks and far fewer registers.
INLINE bool is_plain(const Populations *p, const int3 cell, const truths active) {
    const bool wraps_around = !p->odd && (wraps(p->grid, cell.x, -1) || wraps(p->grid, cell.x, 1));
    return PLAIN_COPY && !wraps_around && !ANY(~active);
}

#define SWEEP_KERNEL(parity, odd)                                                           \
    kernel void PASTE(SWEEP, parity)(POPULATION_PARAMETERS, SITE_PARAMETERS,                \
                                     global Divergence *divergence, const uint field,       \
                                     UPDATE_PARAMETERS PULL_PARAMETERS) {                   \
        const Populations p = POPULATIONS(odd);                                             \
        const Update update = UPDATE;                                                       \
        const Pull pull = PULL;                                                             \
        int3 cell;                                                                          \
        truths active;                                                                      \
        if (!find_work(p.grid, SITE, &cell, &active)) return;                               \
        if (is_plain(&p, cell, active)) {                                                   \
            sweep(&p, step, cell, (truths)-1, &update, &pull, divergence, field);           \
        } else {                                                                            \
            sweep(&p, step, cell, active, &update, &pull, divergence, field);               \
        }                                                                                   \
    }

SWEEP_KERNEL(_even, false)
#if IN_PLACE
SWEEP_KERNEL(_odd, true)
#endif
