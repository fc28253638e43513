// A no-slip wall by interpolated bounce-back.
//
// Expects:
//   own_population: from the storage scheme's `access.cl`

#include "lattice/boundary/groups.cl"

// The parametrized rule gives the cell's own population the weight that the others leave of 1.
INLINE real add_own_term(const Populations *p, const Link *link, const LinkWeights *weights,
                         global const real *normal, const real incoming) {
    const real own = own_population(p, cell_of(link), link->direction);
    return fma(1 - weights->outgoing - weights->other, own, incoming);
}

// The mass correction. Interpolation lets a little fluid through a curved wall, and each connected
// piece of wall gets back what it loses, spread evenly. Giving it back cell by cell would cost an
// order of accuracy.
kernel void correct_wall_mass(global LinkGroup *groups, const uint start, const uint stop) {
    if (start + get_global_id(0) >= stop) return;
    global LinkGroup *group = groups + start + get_global_id(0);
    group->offset -= take_gain(group) / (2 * group->weight * fixed_point_scale(group->weight));
}
