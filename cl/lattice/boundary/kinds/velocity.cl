// A velocity inlet (a Dirichlet condition) by bounce-back.
//
// Expects:
//   own_moments, own_population: from the storage scheme's `access.cl`

#include "lattice/boundary/link.cl"

// With two relaxation times, the weight that the others leave of 1 goes to the cell's own
// population less twice its odd equilibrium.
INLINE real add_inlet_term(const Populations *p, const Link *link, const LinkWeights *weights,
                           global const real *normal, const real incoming) {
    const int i = link->direction;
    const real own = own_population(p, cell_of(link), i);
    const Moments m = own_moments(p, cell_of(link));
    const real even = fma(-6 * WEIGHT[i], along(i, m.u), own);
    return fma(1 - weights->outgoing - weights->other, even, incoming);
}
