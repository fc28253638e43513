// The vorticity, which is the curl of the velocity.
//
// Expects:
//   D: the number of dimensions

#include "lattice/measure/output_fields/gradient.cl"

// In two dimensions the one component, about z, comes first.
INLINE real4 vorticity_at(const View *view, const int3 cell) {
    real4 by[3];
    gradient_at(view, cell, by);
    const real4 curl = (real4)(by[1].z - by[2].y, by[2].x - by[0].z, by[0].y - by[1].x, 0);
    return D == 3 ? curl : curl.zxyw;
}
