// A scalar's next step within the fluid's march (kernel fusion), which hands it the velocity and the
// eddy viscosity in registers. It gives the bits of `step/scalar.cl`, for a scalar that streams in
// place and has neither a source term nor the advective form. A work-item takes one cell.
//
// Expects:
//   SUBGRID: 1 if there is a subgrid model
//   SCALAR_ODD: 1 if the scalar has taken an odd number of steps
//   FOR_SCALAR_BUFFERS, FOR_SCALAR_ARRAYS, SCALAR_STRIDE: its planes, as in `storage/memory.cl`

#include "device/prefetch.cl"
#include "lattice/geometry/grid.cl"
#include "lattice/model/diffusion.cl"

#define SCALAR_PARAMETER(n) global real *restrict scalar##n,
#define SCALAR_PLANE(i, n) scalar##n + i * (ulong)SCALAR_STRIDE,
#define FUSED_PARAMETERS \
    , FOR_SCALAR_BUFFERS(SCALAR_PARAMETER) const Diffusion diffusion, global real *restrict values
#define FUSED {{FOR_SCALAR_ARRAYS(SCALAR_PLANE)}, diffusion, values}

typedef struct {
    global real *planes[SCALAR_DIRECTIONS];
    Diffusion diffusion;
    global real *values;
} FusedScalar;

// The slot from which population i streams into a cell, and to which its opposite then goes, as in
// `populations/access.cl`.
INLINE global real *scalar_slot(const FusedScalar *s, const Grid grid, const int3 cell, const int i) {
    if (SCALAR_ODD || i == 0) return s->planes[i] + index_of(grid, cell);
    const int3 back = ((int3)(0, 1, 2) == (i - 1) / 2) & (i % 2 ? -1 : 1);
    return s->planes[opposite(i)] + index_of(grid, neighbour(grid, cell, back));
}

// Loading the populations early would hold registers while the fluid is rebuilt.
INLINE void prefetch_scalar(const FusedScalar *s, const Grid grid, const int3 cell) {
    UNROLL for (int i = 0; i < SCALAR_DIRECTIONS; i++) prefetch_value(scalar_slot(s, grid, cell, i));
}

INLINE void load_scalar(const FusedScalar *s, const Grid grid, const int3 cell, real *f) {
    UNROLL for (int i = 0; i < SCALAR_DIRECTIONS; i++) f[i] = *scalar_slot(s, grid, cell, i);
}

// Returns whether the value is no longer finite.
INLINE bool update_scalar(const FusedScalar *s, const Grid grid, const int3 cell, const real *f,
                          const Moments *m, const real eddy) {
    real out[SCALAR_DIRECTIONS];
    const real tau = SUBGRID ? fma(s->diffusion.eddy, eddy, s->diffusion.tau) : s->diffusion.tau;
    const real value = collide_scalar(f, m->u, tau, 0, out);
    UNROLL for (int i = 0; i < SCALAR_DIRECTIONS; i++) *scalar_slot(s, grid, cell, i) = out[opposite(i)];
    s->values[index_of(grid, cell)] = value;
    return !isfinite(value);
}
