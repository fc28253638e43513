// The fields that the fluid writes to planes of reals in each step, for scalars, tracers and light:
// the D components of the velocity, the pressure, and the eddy viscosity.
//
// Expects:
//   D: the number of dimensions
//   INDEX: the integer type of a cell's index
//   PUBLISHED_COUNT: the number of published planes, which may be zero
//   FOR_PUBLISHED: applies a macro to each such plane's number

#include "lattice/model/moments.cl"

#define PUBLISHED_PARAMETER(k) , global real *restrict published##k
#define PUBLISHED_PLANE(k) published##k,
#define PUBLISHED_PARAMETERS FOR_PUBLISHED(PUBLISHED_PARAMETER)
#define PUBLISHED {FOR_PUBLISHED(PUBLISHED_PLANE) 0}

INLINE void publish(global real *const *planes, const INDEX at, const truths active,
                    const Moments *m, const reals eddy) {
    if (PUBLISHED_COUNT == 0) return;
    FOR_AXES(k) LANES_OF(planes[k], at) = select((reals)0, m->u[k], active);
    LANES_OF(planes[D], at) = select((reals)0, m->excess * (REAL(1.0) / 3), active);
    LANES_OF(planes[D + 1], at) = select((reals)0, eddy, active);
}
