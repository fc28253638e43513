// The collision with two relaxation times (TRT) of Ginzburg, Adv. Water Resour. 28, 1171 (2005).
//
// Expects:
//   Q: the number of directions
//   INDEX: the integer type of a cell's index
//   FORCED: 1 if there is a body force
//   SUBGRID: 1 if there is a subgrid model
//   VARYING_VISCOSITY: 1 if the viscosity is a formula
//   WALL_MODEL: 1 if a wall model may give the cells an eddy viscosity

#include "lattice/model/collision/operator.cl"

// Relaxes the even and the odd part of each pair of opposite populations at its own rate.
INLINE void relax_pairs(const reals *f, const Moments *m, const reals even_rate,
                        const reals odd_rate, reals *out) {
    reals half_sum = NOTHING;
    const reals keep_even = (1 - even_rate) / 2, keep_odd = (1 - odd_rate) / 2;
    FOR_PAIRS(i) {
        const reals even = fma(keep_even, f[i] + f[i + 1], even_equilibrium(i, m, even_rate));
        const reals odd = fma(keep_odd, f[i] - f[i + 1], odd_equilibrium(i, m, odd_rate));
        out[i] = even + odd;
        out[i + 1] = even - odd;
        half_sum += even;
    }
    out[0] = fma((reals)-2, half_sum, m->excess);
}

// A viscosity that varies keeps the magic parameter, and with it the position of the walls.
INLINE reals odd_rate_for(const Rates *rates, const reals even) {
    if (SUBGRID || (WALL_MODEL && rates->odd == rates->even)) return even;
    if (!VARYING_VISCOSITY) return rates->odd;
    const reals kept = 2 - even;
    return rates->magic == 0 ? even : kept / fma((reals)(2 * rates->magic), even, kept / 2);
}

INLINE truths update_cell(const Update *update, const int3 cell, const INDEX at, const ulong step,
                          const truths active, const reals *incoming, reals *out) {
    Moments m = moments_of(incoming);
    reals force[3], forced[Q], rate;
    evaluate_force(update, cell, at, step, &m, force);
    if (FORCED) add_half_force(&m, force, incoming, forced);
    const reals *f = FORCED ? forced : incoming;
    const Stress stress = stress_from(second_moments(f), &m);
    publish(update->published, at, active, &m, find_rate(update, cell, at, step, &stress, &rate));
    relax_pairs(f, &m, rate, odd_rate_for(&update->rates, rate), out);
    if (FORCED) add_half_force(&m, force, out, out);
    return is_supersonic(&m);
}
