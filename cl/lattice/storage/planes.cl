// Copies some cells of a plane of reals to and from a buffer in which they lie side by side.

#include "lattice/geometry/grid.cl"
#include "lattice/geometry/runs.cl"

kernel void export_plane(GRID_PARAMETERS, global const real *plane, RUN_PARAMETERS,
                         global real *staged) {
    int3 cell;
    if (find_cell_in_runs(RUNS, &cell)) staged[get_global_id(0)] = plane[index_of(GRID, cell)];
}

kernel void import_plane(GRID_PARAMETERS, global real *plane, RUN_PARAMETERS,
                         global const real *staged) {
    int3 cell;
    if (find_cell_in_runs(RUNS, &cell)) plane[index_of(GRID, cell)] = staged[get_global_id(0)];
}
