// The track-length estimator of the fluence: each cell sums the weighted path lengths through it,
// and the weight that is absorbed along them.
//
// Expects:
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   LOSSES: whether the absorbed power is scored
//   NARROW_SUMS: whether the fluence has narrow sums (narrow_sums.cl)
//   GATES: whether the fluence has time gates
//   ENERGIES: whether photons of one weight differ in power
//   REPLAY: whether chosen photons are traced again, and their bare path lengths scored

#include "device/atomic.cl"
#include "photon/arithmetic.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/scoring/bands.cl"
#include "photon/vector.cl"

typedef struct {
    float4 low;        // the grid's lowest corner; w is the time at which the first gate opens
    float4 per_metre;  // cells per metre; w is gates per second
    int4 size;         // the numbers of cells; w is the number of gates
    uint groups;       // independent groups of photons, whose scatter gives the error
    float path_one;    // the fixed-point value of a path of one metre
    uint count;        // of the sums of one quantity
    uint narrow_limit;  // an amount from this on goes straight to a wide sum
    uint bands;         // or 0 if the sums do not tell them apart
} FluenceGrid;

#define SCORE_PARAMETERS                                                                       \
    global ulong *restrict paths, global ulong *restrict losses, global uint *restrict narrow, \
        const FluenceGrid grid

// So many of a flight's pieces can go to the narrow sums.
#define QUEUED_ADDITIONS (NARROW_SUMS ? 5 : 1)

typedef struct {
    uint index;
    uint2 amounts;  // the path and the loss
} Addition;

typedef struct {
    global ulong *paths, *losses;
    global uint *narrow;  // for the paths, and then for the losses
    FluenceGrid grid;
    // Most flights start in the cell where the last one ended, so that cell's sums are held back
    // here.
    uint pending;
    ulong path, loss;
    Addition queued[QUEUED_ADDITIONS];  // for narrow_sums.cl
    // The present photon's band, and its power at a weight of 1 relative to the mean.
    uint band;
    float power;
} Scorer;

INLINE float power_of(const Scorer *s, const Photon *p) {
    return ENERGIES ? p->weight * s->power : p->weight;
}

INLINE void add_to_cell(const Scorer *s, const uint index, const ulong2 amounts) {
    atomic_add_64(s->paths + index, amounts.x);
    if (LOSSES && amounts.y) atomic_add_64(s->losses + index, amounts.y);
}

INLINE void flush(Scorer *s, const uint index) {
    add_to_cell(s, index, (ulong2)(s->path, s->loss));
    s->path = s->loss = 0;
}

// A straight flight. Time is a fourth axis, if there are gates.
typedef struct {
    float4 from;  // relative to the grid's lowest corner
    float4 way;   // the direction and the slowness
    float distance;
    float weight;      // at its start, times the relative power
    float capture;     // by which the weight decays, per metre (implicit capture)
    float absorption;  // which gives the absorbed power, per metre
    uint layer;        // see bands.cl
} Flight;

INLINE float4 from_corner(const FluenceGrid *g, const Photon *p) {
    return (float4)(p->position, GATES ? p->time : 0) - g->low;
}

INLINE Flight flight_of(const Scorer *s, const Photon *p, const float3 direction,
                        const float distance, const float slowness, const float capture,
                        const float absorption) {
    const Flight flight = {from_corner(&s->grid, p),
                           (float4)(direction, GATES ? slowness : 0),
                           distance,
                           REPLAY ? 1 : power_of(s, p),
                           WEIGHTS && !REPLAY ? capture : 0,
                           absorption,
                           layer_of(p->name, s->grid.groups, s->grid.bands, s->band)};
    return flight;
}

// The metres that a flight takes to cross a cell or a gate along each axis, with its sign.
INLINE float4 metres_per_cell(const FluenceGrid *g, const Flight *f) {
    const float4 velocity = f->way * g->per_metre;
    return (float4)(inverse_of(velocity.xyz), inverse_of_component(velocity.w));
}

// The distances between which a flight is in the grid. One that runs along a cell's face belongs to
// the cell above it.
INLINE float2 span_in_grid(const FluenceGrid *g, const Flight *f) {
    const float4 at = f->from * g->per_metre, inverse = metres_per_cell(g, f);
    const float4 a = -at * inverse, b = (convert_float4(g->size) - at) * inverse;
    const float4 near = fmin(a, b), far = fmax(a, b);
    const float last = GATES ? fmin(far.w, f->distance) : f->distance;
    return (float2)(fmax(fmax(near.x, near.y), fmax(near.z, GATES ? fmax(near.w, 0.0f) : 0)),
                    fmin(fmin(far.x, far.y), fmin(far.z, last)));
}

// Up to this optical depth a Taylor series gives the transmission to 3e-7.
#define THIN 0.25f

INLINE float thin_transmission(const float depth) {
    const float tail = fma(depth, fma(depth, 1 / 120.0f, -1 / 24.0f), 1 / 6.0f);
    return fma(depth, fma(depth, tail, -0.5f), 1.0f);
}

// The mean of exp(-x) from 0 to `depth`.
INLINE float mean_transmission(const float depth) {
    return depth > THIN ? (1 - exp(-depth)) / depth : thin_transmission(depth);
}
