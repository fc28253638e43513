// Where a boundary puts a population that enters a cell, if populations are stored.

#include "lattice/storage/populations/access.cl"

// Overwrites the slot from which the cell will stream population i. The last three arguments are
// for the schemes that have a link buffer.
INLINE void store_incoming(const Populations *p, const int3 cell, const int i, const real value,
                           const uint slot, global real *link_buffer, const uint closed) {
    replace_in(p, choose_plane(p, i), cell, i, 1, value);
}
