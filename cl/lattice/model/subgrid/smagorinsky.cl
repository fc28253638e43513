// Smagorinsky's subgrid model for large-eddy simulation, in the form of Hou et al., Fields Inst.
// Commun. 6, 151 (1996).

#include "lattice/model/stress_norm.cl"

// The relaxation time that includes the eddy viscosity. The strain rate follows from the stress
// through that same time, so it is the root of a quadratic. `subgrid` is 18 sqrt(2) times the
// square of Smagorinsky's constant.
INLINE reals turbulent_time(const Stress *stress, const reals tau, const real subgrid) {
    return (tau + sqrt(fma((reals)subgrid, sqrt(sum_of_squares(stress)), tau * tau))) / 2;
}
