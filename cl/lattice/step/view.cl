// Reads the fluid's moments between two steps, in lattice units. They are returned as (ux, uy, uz,
// density - 1), and are zero in solids.
//
// Expects:
//   D: the number of dimensions
//   FLAG_SOLID: the flag of a solid cell
//   FORCED: 1 if there is a body force
//   own_moments: from the storage scheme's `access.cl`

#include "lattice/boundary/outlet.cl"
#include "lattice/model/formulas.cl"
#include "lattice/storage/memory.cl"

#define VIEW_PARAMETERS \
    POPULATION_PARAMETERS, global const uchar *flags, const uint periodic, const uint started, \
    global const Outlet *outlets, INPUT_PARAMETERS
#define VIEW {POPULATIONS(step & 1), flags, periodic, started, step, outlets, INPUTS}

typedef struct {
    Populations populations;
    global const uchar *flags;
    uint periodic;  // a bit for each periodic axis
    bool started;   // whether the populations are half a step of the force ahead of the velocity
    real time;
    global const Outlet *outlets;
    Inputs inputs;  // those of the acceleration's formulas
} View;

INLINE bool is_solid(const View *view, const int3 cell) {
    return view->flags[index_of(view->populations.grid, cell)] == FLAG_SOLID;
}

INLINE real4 fluid_moments_at(const View *view, const int3 cell) {
    real force[3];
    Moments m = own_moments(&view->populations, cell);
    if (FORCED && view->started) {
        // A ghost cell beyond a periodic face has the force of the cell that it copies.
        const Grid grid = view->populations.grid;
        const int3 size = grid_cells(grid);
        const int3 place = cell + (size & (cell < 0)) - (size & (cell >= size));
        evaluate(&view->inputs, place, index_of(grid, cell), view->time, force);
        FOR_AXES(k) m.u[k] -= force[k] / 2;
    }
    return (real4)(m.u[0], m.u[1], D == 3 ? m.u[2] : 0, m.excess);
}

INLINE real4 moments_at(const View *view, const int3 cell) {
    if (is_solid(view, cell)) return 0;
    return fluid_moments_at(view, cell);
}
