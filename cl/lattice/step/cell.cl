// What a user's kernel sees of a lattice, whatever its storage scheme, precision and parity.
//
//   kernel void brake(CELL_PARAMETERS, const float rate) {
//       Cell cell;
//       if (!LOAD_CELL(&cell)) return;
//       accelerate(&cell, -(real)rate * velocity_of(&cell));
//       STORE_CELL(&cell);
//   }
//
// Everything is in lattice units. `real` is float or double. There are D dimensions and Q
// directions, each with its VELOCITY[i][axis], its WEIGHT[i] and its opposite(i).
//
// Users' kernels may also call what this file and the storage scheme's `access.cl` include, so the
// names in all those files must stay, and a new name there may clash with a user's.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   FLAG_SOLID: the flag of a solid cell
//   load_own, amend_own: from the storage scheme's `access.cl`

#include "lattice/model/hermite.cl"
#include "lattice/storage/memory.cl"

typedef PASTE(REAL_TYPE, 3) real3;

typedef struct {
    size_t rank;     // its place in the list of cells, to index the user's own arrays
    int3 index;
    real3 position;  // its centre; z is zero in two dimensions
    ulong step;      // the number of finished steps
    real f[Q];       // the populations after the collision, each less its WEIGHT
} Cell;

#define CELL_PARAMETERS                                                          \
    POPULATION_PARAMETERS, global const uchar *restrict lattice_flags,           \
        global const uint *restrict lattice_cells, const uint lattice_cell_count

// Returns false for a solid cell, and for a work-item that has no cell.
#define LOAD_CELL(cell)                                                               \
    load_cell((Populations)POPULATIONS(step & 1), step, lattice_flags, lattice_cells, \
              lattice_cell_count, cell)
#define STORE_CELL(cell) store_cell((Populations)POPULATIONS(step & 1), cell)

INLINE void store_cell(const Populations p, const Cell *cell) {
    amend_own(&p, cell->index, cell->step, cell->f);
}

INLINE bool load_cell(const Populations p, const ulong step, global const uchar *flags,
                      global const uint *cells, const uint count, Cell *cell) {
    if (get_global_id(0) >= count) return false;
    const uint4 listed = vload4(get_global_id(0), cells);
    cell->rank = listed.w;
    const int3 index = cell->index = convert_int3(listed.xyz);
    if (flags[index_of(p.grid, index)] == FLAG_SOLID) return false;
    cell->position = (real3)(index.x, index.y, index.z) + (real3)(1, 1, D - 2) / 2;
    cell->step = step;
    load_own(&p, index, cell->f);
    return true;
}

INLINE real density_of(const Cell *cell) { return 1 + moments_of(cell->f).excess; }

INLINE real3 velocity_of(const Cell *cell) {
    const Moments m = moments_of(cell->f);
    return (real3)(m.u[0], m.u[1], m.u[2]);
}

INLINE void set_equilibrium(Cell *cell, const real density, const real3 velocity) {
    const Moments m = {density - 1, {velocity.x, velocity.y, velocity.z}};
    equilibrium(&m, cell->f);
}

// Adds to the velocity and keeps the density and the stress: the exact difference method of
// Kupershtokh, Medvedev and Karpov, Comput. Math. Appl. 58, 965 (2009).
INLINE void accelerate(Cell *cell, const real3 change) {
    const Moments before = moments_of(cell->f);
    const Moments after = {
        before.excess, {before.u[0] + change.x, before.u[1] + change.y, before.u[2] + change.z}};
    real from[Q], to[Q];
    equilibrium(&before, from);
    equilibrium(&after, to);
    FOR_DIRECTIONS(i) cell->f[i] += to[i] - from[i];
}
