// The shear rate, sqrt(2 S:S) for the strain rate S, on which a non-Newtonian viscosity depends.

#include "lattice/measure/output_fields/gradient.cl"

INLINE real4 shear_rate_at(const View *view, const int3 cell) {
    real4 by[3];
    gradient_at(view, cell, by);
    const real stretch = by[0].x * by[0].x + by[1].y * by[1].y + by[2].z * by[2].z;
    const real xy = by[0].y + by[1].x, xz = by[0].z + by[2].x, yz = by[1].z + by[2].y;
    return (real4)(sqrt(2 * stretch + xy * xy + xz * xz + yz * yz), 0, 0, 0);
}
