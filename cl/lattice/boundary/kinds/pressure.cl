// A pressure boundary by the non-equilibrium extrapolation of Guo, Zheng and Shi, Chin. Phys. 11,
// 366 (2002).
//
// Expects:
//   own_moments: from the storage scheme's `access.cl`

#include "lattice/boundary/link.cl"

// Subtracts twice the density of the cell from which the population was copied. The prescribed
// part adds twice the boundary's, so the density is mirrored about that value.
INLINE real mirror_density(const Populations *p, const Link *link, const LinkWeights *weights,
                           const real incoming) {
    const real excess = own_moments(p, neighbour(p->grid, cell_of(link), offset_of(link))).excess;
    return fma(-2 * WEIGHT[link->direction], excess, incoming);
}
