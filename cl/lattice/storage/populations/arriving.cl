// The populations that stream into a cell in the next sweep, if populations are stored.

#include "lattice/storage/arrivals.cl"
#include "lattice/storage/populations/access.cl"

INLINE void load_arriving(const Populations *p, const int3 cell, ARRIVAL_PARAMETERS, real *f) {
    load_incoming(p, cell, f);
}
