// The sweep of a small grid takes the populations of the deferred links straight from their buffer,
// which saves the launch that would store them.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   LANES: the cells that one work-item takes
//   INDEX: the integer type of a cell's index
//   PULLED_LANES: the cells that share an entry of the table

#include "lattice/boundary/link.cl"

typedef struct {
    uint at;  // the index of its cell
    uint direction;
    uint link;
    uint group;
} __attribute__((aligned(16))) PulledLink;

// The table starts with the number of each vector's first `PulledLink`, counted from that start.
#define PULL_PARAMETERS                                                                    \
    , global const uint *restrict pull_table,                                              \
        global const LinkPopulations *restrict link_populations, global const LinkGroup *restrict link_groups
#define PULL {pull_table, link_populations, link_groups}

typedef struct {
    global const uint *table;
    global const LinkPopulations *populations;
    global const LinkGroup *groups;
} Pull;

// So many links' loads are in flight together.
#define PULLED_AT_ONCE (D == 3 && Q > 7 ? 5 : Q == 9 ? 3 : 2)

INLINE uint2 pulled_range(const Pull *pull, const INDEX at) {
    return (uint2)(pull->table[at / PULLED_LANES], pull->table[at / PULLED_LANES + 1]);
}

// Replaces the populations that enter along deferred links.
INLINE void pull_links(const Pull *pull, const INDEX at, const uint2 range, reals *f) {
    for (uint first = range.x; first < range.y; first += PULLED_AT_ONCE) {
        UNROLL for (int k = 0; k < PULLED_AT_ONCE; k++) {
            const PulledLink own = ((global const PulledLink *)pull->table)[min(first + k, range.y - 1)];
            const Link link = {.group = own.group, .direction = own.direction};
            const reals value = stored_incoming(&link, pull->populations[own.link], pull->groups);
            TRUTH_TYPE lanes[LANES];
            UNROLL for (int lane = 0; lane < LANES; lane++) lanes[lane] = own.at == at + lane ? own.direction : 0;
            const truths direction = GATHER(lanes);
            FOR_DIRECTIONS(i) if (i > 0) f[i] = select(f[i], value, (truths)(direction == (truths)i));
        }
    }
}
