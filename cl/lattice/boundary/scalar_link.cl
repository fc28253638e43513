// What a scalar's link has beside its weights.

#include "lattice/model/lanes.cl"

#define NO_ENTRY UINT_MAX
// Another link of its cell comes before it in their chain.
#define FOLLOWS 1
// Fluid passes along it.
#define IS_OPEN 2

typedef struct {
    uint next;  // the next link of its chain
    uint role;
    uint node;  // the node of a conducting solid that it meets
    uint slot;  // where that node finds the heat that the link has taken
} ScalarLink;

// The value of the solid that a link meets. Each node has it in two parts.
#define SOLID_PARAMETERS global const ScalarLink *restrict roles, global const real *restrict solids
#define SOLID_AT(n) (roles[n].node == NO_ENTRY ? 0 : solids[2 * roles[n].node])
