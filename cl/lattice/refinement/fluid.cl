// Rebuilds the fluid's populations in the overlap of two levels, as a collision would leave them.
//
// They follow from the density, the velocity and their gradients by the Chapman-Enskog expansion, as
// in Skordos, Phys. Rev. E 48, 4823 (1993). The stress and the eddy viscosity are therefore those
// of this level, and the other level's noise in the higher moments does not cross.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   INDEX: the integer type of a cell's index
//   FORCED: 1 if there is a body force
//   SUBGRID: 1 if there is a subgrid model
//   DAMPED: 1 if the collision resets the moments beyond the stress
//   VARYING_VISCOSITY: 1 if the viscosity is a formula
//   time_at_shear_rate: from `viscosity.cl`, if so
//   turbulent_time: from the subgrid model's file
//   replace_own: from the storage scheme's `access.cl`

#include "lattice/model/collision/operator.cl"
#include "lattice/model/hermite.cl"
#include "lattice/refinement/stencil.cl"
#include "lattice/step/view.cl"

INLINE Moments as_moments(const real4 own) { return (Moments){own.w, {own.x, own.y, own.z}}; }

// The traceless stress that a collision meets for each unit of its relaxation time, times `factor`.
INLINE Stress stress_of_gradient(const real4 *by, const real factor) {
    const Moments rest = {0};
    Stress sum;
    FOR_TRIANGLE(a, b) sum.at[a][b] = -factor / 3 * (as_moments(by[a]).u[b] + as_moments(by[b]).u[a]);
    return stress_from(sum, &rest);
}

// The stress grows with the relaxation time that it raises. Each round at least halves the error.
INLINE real relaxation_time(const Rates rates, const real molecular, const real4 *by) {
    real tau = molecular;
#if SUBGRID
    for (int round = 0; round < 8; round++) {
        const Stress stress = stress_of_gradient(by, tau);
        tau = turbulent_time(&stress, molecular, rates.subgrid);
    }
#endif
    return tau;
}

// Adds to the equilibrium what a collision leaves of the even and the odd part of its change, which
// are those of Ginzburg, Verhaeghe and d'Humieres, Commun. Comput. Phys. 3, 427 (2008). Without the
// odd part, the momentum flux across the interface would be right only to first order.
INLINE void rebuild_pairs(const Taylor *near, const real even_time, const real odd_time, real *f) {
    real left[Q] = {0};
    FOR_PAIRS(i) {
        const real4 step = derivative_along(i, near->by);
        const Moments slope = as_moments(step), curve = as_moments(second_derivative_along(i, near));
        const Moments ahead = as_moments(near->value + step), behind = as_moments(near->value - step);
        const real even = odd_equilibrium(i, &slope, 1);
        const real odd = (even_equilibrium(i, &ahead, 1) - even_equilibrium(i, &behind, 1)) / 2 -
                         odd_equilibrium(i, &curve, even_time - REAL(0.5));
        left[i] = (1 - even_time) * even + (1 - odd_time) * odd;
        left[i + 1] = (1 - even_time) * even - (1 - odd_time) * odd;
    }
    // The derivatives in time take away their mass and their momentum.
    const Moments m = as_moments(near->value), gained = moments_of(left);
    equilibrium(&m, f);
    FOR_DIRECTIONS(i) f[i] += left[i] - WEIGHT[i] * (gained.excess + 3 * along(i, gained.u));
}

kernel void rebuild_fluid(VIEW_PARAMETERS, STENCIL_PARAMETERS, const Rates rates PUBLISHED_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const View view = VIEW;
    const OverlapCell own = cells[get_global_id(0)];
    const int3 cell = vload3(0, own.cell);
    const INDEX at = index_of(GRID, cell);
    const Stencils stencils = STENCILS;
    Taylor near = interpolate(&stencils, &own);
    real molecular = 1 / rates.even, odd = 1 / rates.odd;
#if VARYING_VISCOSITY
    const Stress strain = stress_of_gradient(near.by, 1);
    const real shear_rate = sqrt(REAL(4.5) * sum_of_squares(&strain));
    molecular = time_at_shear_rate(&view.inputs, cell, at, view.time, 0, shear_rate);
    odd = rates.magic == 0 ? molecular : REAL(0.5) + rates.magic / (molecular - REAL(0.5));
#endif
    const real tau = relaxation_time(rates, molecular, near.by);
    global real *const planes[D + 3] = PUBLISHED;
    const Moments fluid = as_moments(near.value);
    publish(planes, at, true, &fluid, (tau - molecular) / 3);

    // A collision leaves the populations half a step of the force ahead.
    real force[3], f[Q];
    evaluate(&view.inputs, cell, at, view.time, force);
    if (FORCED) near.value += (real4)(force[0], force[1], force[2], 0) / 2;
    if (DAMPED) {
        const Moments m = as_moments(near.value);
        const Stress stress = stress_of_gradient(near.by, tau - 1);
        rebuild_regularized(&m, &stress, f);
    } else {
        rebuild_pairs(&near, tau, SUBGRID ? tau : odd, f);
    }
    replace_own(&view.populations, cell, f);
}
