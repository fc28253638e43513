// The recursive regularised collision: it relaxes the stress, and rebuilds the populations from the
// density, the velocity and that stress.
//
// Expects:
//   INDEX: the integer type of a cell's index

#include "lattice/model/collision/moment_space.cl"
#include "lattice/model/hermite.cl"

INLINE truths update_cell(const Update *update, const int3 cell, const INDEX at, const ulong step,
                          const truths active, const reals *incoming, reals *out) {
    Moments m = moments_of(incoming);
    Stress stress = second_moments(incoming);
    const truths failed = relax_moments(update, cell, at, step, active, &m, &stress);
    rebuild_regularized(&m, &stress, out);
    return failed;
}
