// The state of the openings that hold a pressure, which all levels share. It is in the units of the
// coarsest level. The first entry is for the pressure that they have in common.

// The elements of a Windkessel.
typedef struct {
    float proximal, distal;  // the resistances
    float decay;             // the share of the compliance's pressure that drains in a step
    float initial;           // that pressure at the start
} Circuit;

typedef struct {
    float pressure[2];  // the compliance's less its first one, or the common one, in two parts
    float outflow;      // that of the present step, or a slowly following mean of their sum
    float offset;       // that of its links
    float last_offset;  // the same after the last whole step
    float weight;       // that of its links, which in the first entry says that there was a step
} Outlet;

// The compliance is integrated implicitly, which adds to the resistance.
static inline float resistance_in_step(const Circuit *circuit) {
    return fma(circuit->decay, circuit->distal, circuit->proximal);
}
