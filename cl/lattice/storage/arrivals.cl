// The parameters of `load_arriving`, which only a scheme that has a link buffer reads.

// The block's listed cells are in the order of memory, with their `cuts` as in `moments/march.cl`.
#define ARRIVAL_PARAMETERS                                                                  \
    global const uint *listed, global const uint2 *cuts, const uint listed_count,           \
        global const real *link_buffer, const uint closed
#define ARRIVALS listed, cuts, listed_count, link_buffer, closed
// With these, no boundary has stored anything yet.
#define NO_ARRIVALS 0, 0, 0, 0, 0
