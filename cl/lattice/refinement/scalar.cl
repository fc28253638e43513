// Rebuilds a scalar's populations in the overlap of two levels from its value and its gradient, as
// a collision would leave them. The fluid's cells must have been rebuilt.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   INDEX: the integer type of a cell's index
//   replace_own: from the storage scheme's `access.cl`

#include "lattice/model/diffusion.cl"
#include "lattice/model/published.cl"
#include "lattice/refinement/stencil.cl"
#include "lattice/storage/memory.cl"

kernel void rebuild_scalar(POPULATION_PARAMETERS, STENCIL_PARAMETERS, const Diffusion diffusion,
                           global real *restrict values PUBLISHED_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const OverlapCell own = cells[get_global_id(0)];
    const int3 cell = vload3(0, own.cell);
    const INDEX at = index_of(p.grid, cell);
    global real *const planes[D + 3] = PUBLISHED;
    const Stencils stencils = STENCILS;
    const Taylor near = interpolate(&stencils, &own);
    const real value = values[at] = near.value.x;
    const real tau = fma(diffusion.eddy, planes[D + 1][at], diffusion.tau);
    real u[3], f[Q] = {value};
    FOR_AXES(k) u[k] = planes[k][at];
    FOR_PAIRS(i) {
        const real even = WEIGHT[i] * value;
        const real odd = value * along(i, u) / 2 + (1 - tau) * WEIGHT[i] * derivative_along(i, near.by).x;
        f[i] = even + odd;
        f[i + 1] = even - odd;
        f[0] -= 2 * even;
    }
    replace_own(&p, cell, f);
}
