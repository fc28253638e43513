// A link that a boundary cuts, and the groups of links that are corrected together.
//
// The population that enters the cell along such a link is a weighted sum of the population that
// left along it, one other population, and the boundary's prescribed state. A boundary condition
// may add a term of its own to a link, with a function of this form in its file:
//
//   INLINE real NAME(const Populations *p, const Link *link, const LinkWeights *weights,
//                    global const real *normal, const real incoming)
//
// Only on an opening may `normal` be read.

#include "lattice/storage/memory.cl"

// The bit of a link whose population is stored only when those of all links have been computed.
#define DEFERRED 32
// The bit of a link of an opening with a pressure, of which its group takes the common part away.
#define AT_OUTLET 64

typedef struct {
    uint cell[3];
    uint boundary;
    uint group;
    uchar direction;  // that of the incoming population
    uchar other;      // the direction of the other population
    uchar offset;     // the step to the other population's cell in base 3, perhaps with those two bits
    uchar term;       // the number of the boundary condition's own term, or zero
} Link;

typedef struct {
    real outgoing;
    real other;
    real prescribed;  // the boundary's whole part if it is steady, and else the factor of its state
    real fraction;    // the share of the link that lies in the fluid
} __attribute__((aligned(16))) LinkWeights;

typedef struct {
    real incoming;
    real outgoing;
} LinkPopulations;

// Each link of a group adds its direction's weight times `offset` to its incoming population.
typedef struct {
    long gained;        // the mass that has entered through the links, in fixed point
    long mean_outflow;  // the slowly following mean of a non-reflecting outlet, in that unit
    float offset;
    float weight;       // the sum of the weights of the links' directions
    float rate;         // how fast that mean follows
    uint started;
} LinkGroup;

INLINE int3 cell_of(const Link *link) { return convert_int3(vload3(0, link->cell)); }

INLINE int3 offset_of(const Link *link) {
    const int digits = link->offset & ~(DEFERRED | AT_OUTLET);
    return (int3)(digits % 3, digits / 3 % 3, digits / 9) - 1;
}

INLINE int3 velocity_of(const int i) {
    return (int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
}

INLINE real incoming_along(const Link *link, const LinkPopulations populations,
                           global const LinkGroup *groups) {
    return fma(WEIGHT[link->direction], (real)groups[link->group].offset, populations.incoming);
}

// The incoming population as memory will hold it, which in f16 has fewer digits.
INLINE reals stored_incoming(const Link *link, const LinkPopulations populations,
                            global const LinkGroup *groups) {
    return decode(encode(incoming_along(link, populations, groups)));
}
