// The mass that some of a cell's populations carry, and a change of the cell's mass.
//
// Expects:
//   Q: the number of directions

#include "lattice/storage/populations/access.cl"

// `directions` has a bit for each population that counts.
INLINE real mass_along(const Populations *p, const int3 cell, const uint directions) {
    real f[Q], sum = 0;
    load_own(p, cell, f);
    FOR_DIRECTIONS(i) sum += directions >> i & 1 ? f[i] : 0;
    return sum;
}

// Keeps the momentum and the stress.
INLINE void add_mass(const Populations *p, const int3 cell, const ulong step, const real mass) {
    real f[Q];
    load_own(p, cell, f);
    FOR_DIRECTIONS(i) f[i] = fma(WEIGHT[i], mass, f[i]);
    replace_own(p, cell, f);
}
