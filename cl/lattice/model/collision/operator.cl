// What every collision operator builds on: its parameters, the body force and the subgrid model.
//
// An operator's file defines the function below. It collides the `incoming` populations of LANES
// cells into `out`, calls `publish`, and returns the lanes that have diverged.
//
//   INLINE truths update_cell(const Update *update, const int3 cell, const INDEX at,
//                             const ulong step, const truths active, const reals *incoming,
//                             reals *out)
//
// Expects:
//   D: the number of dimensions
//   INDEX: the integer type of a cell's index
//   FORCED: 1 if there is a body force
//   SUBGRID: 1 if there is a subgrid model
//   WALL_MODEL: 1 for a launch over listed cells of which some lie at a modelled wall
//   VARYING_VISCOSITY: 1 if the viscosity is a formula
//   time_of_stress: from `viscosity.cl`, if so
//   turbulent_time: from the subgrid model's file

#include "lattice/model/formulas.cl"
#include "lattice/model/published.cl"
#include "lattice/model/stress_norm.cl"
#include "lattice/model/wall/state.cl"

typedef struct {
    real even;     // the relaxation rate of the stress
    real odd;      // the relaxation rate of the odd part, with two relaxation times
    real subgrid;  // the coefficient of the subgrid model
    real magic;    // the magic parameter with two relaxation times, and otherwise zero
} Rates;

// Each listed cell has a range of the wall's elements.
#if WALL_MODEL
#define WALL_PARAMETERS \
    , global const uint2 *restrict ranges, global const WallState *restrict walls
#define WALLS ranges, walls
#else
#define WALL_PARAMETERS
#define WALLS 0, 0
#endif

// The formulas are the components of the acceleration.
#define UPDATE_PARAMETERS const Rates rates, INPUT_PARAMETERS PUBLISHED_PARAMETERS WALL_PARAMETERS
#define UPDATE {rates, INPUTS, PUBLISHED, WALLS}

typedef struct {
    Rates rates;
    Inputs inputs;
    global real *published[D + 3];
    global const uint2 *wall_ranges;
    global const WallState *walls;
} Update;

// Adds half of the source term of Guo, Zheng and Shi, Phys. Rev. E 65, 046308 (2002). One half
// before the collision and one after it make the force accurate to second order.
INLINE void add_half_force(const Moments *m, const reals *force, const reals *f, reals *out) {
    reals power = NOTHING;
    FOR_AXES(k) power = fma(m->u[k], force[k], power);
    out[0] = f[0];
    FOR_PAIRS(i) {
        const reals odd = REAL(1.5) * WEIGHT[i] * along(i, force);
        reals even = REAL(-1.5) * WEIGHT[i] * power;
        FOR_AXES(k) if (VELOCITY[i][k] == 0 && fourth_moment_correction(i) != 0) {
            even = fma(m->u[k] * force[k], (reals)fourth_moment_correction(i), even);
        }
        even = fma(3 * odd, along(i, m->u), even);
        out[i] = f[i] + (even + odd);
        out[i + 1] = f[i + 1] + (even - odd);
        out[0] = fma((reals)-2, even, out[0]);
    }
}

// Evaluates the body force, and adds half of it to the velocity.
INLINE void evaluate_force(const Update *update, const int3 cell, const INDEX at, const ulong step,
                 Moments *m, reals *force) {
    if (!FORCED) return;
    evaluate(&update->inputs, cell, at, step + 1, force);
    FOR_AXES(k) m->u[k] = fma(force[k], (reals)REAL(0.5), m->u[k]);
}

// A comparison with NaN is false, so this also catches NaN and an overflow of half precision.
INLINE truths is_supersonic(const Moments *m) {
    return !(speed_squared(m) < (reals)(REAL(1.0) / 3));
}

// Sets the relaxation rate of this stress, and returns the eddy viscosity that it includes. A wall
// model sets the least eddy viscosity.
INLINE reals find_rate(const Update *update, const int3 cell, const INDEX at, const ulong step,
                       const Stress *stress, reals *rate) {
    *rate = update->rates.even;
    if (!SUBGRID && !WALL_MODEL && !VARYING_VISCOSITY) return 0;
    const real usual = 1 / update->rates.even;
    reals molecular = usual;
#if VARYING_VISCOSITY
    reals square = sum_of_squares(stress);
    molecular = time_of_stress(&update->inputs, cell, at, step + 1, square, usual);
#if SUBGRID
    // The eddy viscosity carries a part of the stress, which lowers the shear rate.
    const reals share = molecular / turbulent_time(stress, molecular, update->rates.subgrid);
    molecular = time_of_stress(&update->inputs, cell, at, step + 1, square * share * share, usual);
#endif
#endif
    reals tau = molecular;
#if SUBGRID
    tau = turbulent_time(stress, molecular, update->rates.subgrid);
#endif
#if WALL_MODEL
    const uint2 range = update->wall_ranges[get_global_id(0)];
    for (uint n = range.x; n < range.y; n++) {
        tau = fmax(tau, molecular + 3 * update->walls[n].viscosity);
    }
#endif
    *rate = 1 / tau;
    return (tau - molecular) * (REAL(1.0) / 3);
}
