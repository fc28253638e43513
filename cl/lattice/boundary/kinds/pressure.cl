// A pressure boundary by the non-equilibrium extrapolation of Guo, Zheng and Shi, Chin. Phys. 11,
// 366 (2002).
//
// Expects:
//   own_moments: from the storage scheme's `access.cl`

#include "lattice/boundary/link.cl"

// Subtracts twice the density of the cell from which the population was copied. The prescribed
// part adds twice the boundary's, so the density is mirrored about that value.
INLINE real mirror_density(const Populations *p, const Link *link, const LinkWeights *weights,
                           global const real *normal, const real incoming) {
    const real excess = own_moments(p, neighbour(p->grid, cell_of(link), offset_of(link))).excess;
    return fma(-2 * WEIGHT[link->direction], excess, incoming);
}

// The same with backflow stabilisation, after Bazilevs et al., Comput. Methods Appl. Mech. Eng.
// 198, 3534 (2009). The pressure falls by the kinetic energy of the fluid that enters. Otherwise
// that energy has no source, and a vortex that leaves can draw in a jet that grows without bound.
INLINE real mirror_total_pressure(const Populations *p, const Link *link,
                                  const LinkWeights *weights, global const real *normal,
                                  const real incoming) {
    const Moments m = own_moments(p, neighbour(p->grid, cell_of(link), offset_of(link)));
    const int3 inward = velocity_of(link->direction) + offset_of(link);
    const real entering = fmax(inward.x * m.u[0] + inward.y * m.u[1] + inward.z * m.u[2], (real)0);
    const real dynamic = REAL(1.5) * entering * sqrt(speed_squared(&m));
    return fma(-2 * WEIGHT[link->direction], m.excess + dynamic, incoming);
}
