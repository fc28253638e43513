// The populations that stream into a cell in the next sweep, if populations are stored.

#include "lattice/storage/populations/access.cl"

// These are for the schemes that have a link buffer.
#define ARRIVAL_PARAMETERS                                                                  \
    global const uint *listed, global const uint2 *cuts, const uint listed_count,           \
        global const real *link_buffer, const uint closed
#define ARRIVALS listed, cuts, listed_count, link_buffer, closed
// With these, no boundary has stored anything yet.
#define NO_ARRIVALS 0, 0, 0, 0, 0

INLINE void load_arriving(const Populations *p, const int3 cell, ARRIVAL_PARAMETERS, real *f) {
    load_incoming(p, cell, f);
}
