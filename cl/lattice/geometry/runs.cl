// A chunk of cells that is run-length encoded along x, with a work-item for each cell.
//
// Each run has its first cell, and then the number of the cells before it.

#include "lattice/model/lanes.cl"

#define RUN_PARAMETERS global const uint4 *restrict runs, const uint run_count, const uint count
#define RUNS runs, run_count, count

// Returns false for a work-item that has no cell.
INLINE bool find_cell_in_runs(RUN_PARAMETERS, int3 *cell) {
    const uint n = get_global_id(0);
    uint low = 0, high = run_count;
    while (high - low > 1) {
        const uint middle = (low + high) / 2;
        if (runs[middle].w <= n) low = middle;
        else high = middle;
    }
    *cell = convert_int3(runs[low].xyz) + (int3)(n - runs[low].w, 0, 0);
    return n < count;
}
