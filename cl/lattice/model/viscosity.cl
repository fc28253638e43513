// The relaxation time of a generalised Newtonian fluid.
//
// A cell's stress gives the shear rate times the relaxation time, which itself depends on the shear
// rate. That equation is solved anew in each step, so no cell has to remember its viscosity.
//
// Expects:
//   D: the number of dimensions
//   LANES: the cells that one work-item takes
//   INDEX: the integer type of a cell's index
//   VISCOSITY: the formula, which may use `shear_rate`
//   LEAST_VISCOSITY, MOST_VISCOSITY: its bounds
//   SHEAR_DEPENDENT: 1 if it uses the shear rate
//   TIME_TABLE: where the host's solutions start among the formulas' numbers, or -1
//   TABLE_BITS, TABLE_OCTAVES: the binary digits of that table's steps, and the doublings in it

#include "lattice/model/formulas.cl"

// The comparisons let NaN through, so that a formula which has no value ends the run.
INLINE real time_at_shear_rate(const Inputs *inputs, const int3 cell, const INDEX at, const real t,
                               const int lane, const real shear_rate) {
    global const real *number = inputs->number;
    const real x = cell.x + lane + REAL(0.5), y = cell.y + REAL(0.5);
    const real z = D == 3 ? cell.z + REAL(0.5) : 0, own = VISCOSITY;
    const real kept = own < LEAST_VISCOSITY ? LEAST_VISCOSITY : own > MOST_VISCOSITY ? MOST_VISCOSITY : own;
    return fma((real)3, kept, REAL(0.5));
}

// The bits of a float are nearly its logarithm, and between two entries they are linear in it.
INLINE real time_from_table(global const real *table, const float square) {
    const uint first = (127 - TABLE_OCTAVES) << 23, dropped = 23 - TABLE_BITS;
    const uint bits = clamp(as_uint(square), first, as_uint(1.0f) - 1) - first;
    global const real *entry = table + (bits >> dropped);
    const real share = (bits & ((1 << dropped) - 1)) * (REAL(1.0) / (1 << dropped));
    return fma(share, entry[1] - entry[0], entry[0]);
}

// The secant method, kept within the interval that is known to hold the root.
INLINE real time_by_iteration(const Inputs *inputs, const int3 cell, const INDEX at, const real t,
                              const int lane, const real square, real tau) {
    global const real *number = inputs->number;
    const real product = sqrt(REAL(4.5) * square);
    real low = fma((real)3, LEAST_VISCOSITY, REAL(0.5)), high = fma((real)3, MOST_VISCOSITY, REAL(0.5));
    real earlier = 0, earlier_excess = 0;
    for (int round = 0; round < 24; round++) {
        const real found = time_at_shear_rate(inputs, cell, at, t, lane, product / tau);
        const real excess = tau - found;
        if (!SHEAR_DEPENDENT || !(fabs(excess) > fma(REAL(1e-4), tau - REAL(0.5), REAL(2e-7)))) return found;
        if (excess > 0) high = fmin(high, tau);
        else low = fmax(low, tau);
        const real secant = tau - excess * (tau - earlier) / (excess - earlier_excess);
        const real next = clamp(round == 0 ? found : secant, low, high);
        earlier = tau;
        earlier_excess = excess;
        tau = next == tau ? (low + high) / 2 : next;
    }
    return tau;
}

// `square` is the sum of the squares of the stress, and `guess` a usual relaxation time.
INLINE reals time_of_stress(const Inputs *inputs, const int3 cell, const INDEX at, const real t,
                            const reals square, const real guess) {
    real lanes[LANES];
    SCATTER(square, lanes);
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        lanes[lane] = TIME_TABLE >= 0 ? time_from_table(inputs->number + TIME_TABLE, lanes[lane])
                                      : time_by_iteration(inputs, cell, at, t, lane, lanes[lane], guess);
    }
    return GATHER(lanes);
}
