// The Q-criterion of Hunt, Wray and Moin (1988), which is positive where rotation outweighs strain.

#include "lattice/measure/output_fields/gradient.cl"

INLINE real4 q_criterion_at(const View *view, const int3 cell) {
    real4 by[3];
    gradient_at(view, cell, by);
    const real stretch = by[0].x * by[0].x + by[1].y * by[1].y + by[2].z * by[2].z;
    const real shear = by[0].y * by[1].x + by[0].z * by[2].x + by[1].z * by[2].y;
    return (real4)(-stretch / 2 - shear, 0, 0, 0);
}
