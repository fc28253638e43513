// Smagorinsky's subgrid model for large-eddy simulation, in the form of Hou et al., Fields Inst.
// Commun. 6, 151 (1996).

#include "lattice/model/stress.cl"

// The relaxation time that includes the eddy viscosity. The strain rate follows from the stress
// through that same time, so it is the root of a quadratic. `subgrid` is 18 sqrt(2) times the
// square of Smagorinsky's constant.
INLINE reals turbulent_time(const Stress *stress, const real tau, const real subgrid) {
    reals square = NOTHING;
    FOR_TRIANGLE(a, b) square = fma((a == b ? 1 : 2) * stress->at[a][b], stress->at[a][b], square);
    return (tau + sqrt(fma((reals)subgrid, sqrt(square), (reals)(tau * tau)))) / 2;
}
