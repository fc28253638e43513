// The cumulant collision of Geier et al., Comput. Math. Appl. 70, 507 (2015), with a relaxation
// rate of 1 for every cumulant beyond second order.
//
// Expects:
//   INDEX: the integer type of a cell's index

#include "lattice/model/collision/moment_space.cl"
#include "lattice/model/gaussian.cl"

INLINE truths update_cell(const Update *update, const int3 cell, const INDEX at, const ulong step,
                          const truths active, const reals *incoming, reals *out) {
    Moments m = moments_of(incoming);
    Stress stress = second_moments(incoming);
    const truths failed = relax_moments(update, cell, at, step, active, &m, &stress);
    rebuild_cumulant(&m, &stress, out);
    return failed;
}
