// The track-length estimator of the fluence: each cell sums the weighted path lengths through it,
// and the weight that is absorbed along them.
//
// Expects:
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   LOSSES: whether the absorbed power is scored
//   GATES: whether the fluence has time gates

#include "device/atomic.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

typedef struct {
    float4 low;        // the grid's lowest corner; w is the time at which the first gate opens
    float4 per_metre;  // cells per metre; w is gates per second
    int4 size;         // the numbers of cells; w is the number of gates
    uint groups;       // independent groups of photons, whose scatter gives the error
    float path_one;    // the fixed-point value of a path of one metre
    uint unused[2];
} FluenceGrid;

#define SCORE_PARAMETERS \
    global ulong *restrict paths, global ulong *restrict losses, const FluenceGrid grid

typedef struct {
    global ulong *paths, *losses;
    FluenceGrid grid;
    // Most flights start in the cell where the last one ended, so that cell's sums are held back
    // here.
    uint pending;
    ulong path, loss;
} Scorer;

INLINE void flush(Scorer *s, const uint index) {
    atomic_add_64(s->paths + index, s->path);
    if (LOSSES && s->loss) atomic_add_64(s->losses + index, s->loss);
    s->path = s->loss = 0;
}

// Up to this optical depth a Taylor series is as accurate as the exponential.
#define THIN 0.05f

INLINE float thin_transmission(const float depth) {
    return fma(depth, fma(depth, fma(depth, -1 / 24.0f, 1 / 6.0f), -0.5f), 1.0f);
}

// The mean of exp(-x) from 0 to `depth`.
INLINE float mean_transmission(const float depth) {
    return depth > THIN ? (1 - exp(-depth)) / depth : thin_transmission(depth);
}

// Traverses the cells along a flight as in Amanatides and Woo, Eurographics 1987, with time as a
// fourth axis. The weight decays by `capture` per metre (implicit capture), and `absorption` gives
// the absorbed power. The uniform random number `dither` makes the rounding stochastic; otherwise
// all photons of a beam would round the same way.
INLINE void score_flight(Scorer *s, const Photon *p, const float3 direction, const float distance,
                         const float slowness, const float absorption, const float capture,
                         const float dither) {
    const FluenceGrid *g = &s->grid;
    const float4 at = ((float4)(p->position, GATES ? p->time : 0) - g->low) * g->per_metre;
    const float4 velocity = (float4)(direction, GATES ? slowness : 0) * g->per_metre;
    const float4 inverse = FAST_INVERSE(copysign(fmax(fabs(velocity), 1e-20f), velocity));
    // A ray that runs along a cell's face belongs to the cell above it.
    const float4 a = -at * inverse, b = (convert_float4(g->size) - at) * inverse;
    const float4 near = fmin(a, b), far = fmax(a, b);
    float done = fmax(fmax(near.x, near.y), fmax(near.z, GATES ? fmax(near.w, 0.0f) : 0));
    const float end =
        fmin(fmin(far.x, far.y), fmin(far.z, GATES ? fmin(far.w, distance) : distance));
    if (!(done < end)) return;

    const float4 top = convert_float4(g->size - 1), signs = copysign((float4)1, velocity);
    const float4 cell = clamp(floor(fma(velocity, done, at)), (float4)0, top);
    float weight = WEIGHTS && done > 0 ? p->weight * exp(-capture * done) : p->weight;
    const int4 c = convert_int4(cell);
    const int4 pitch =
        (int4)(1, g->size.x, g->size.x * g->size.y, g->size.x * g->size.y * g->size.z);
    const int4 strides = select(pitch, -pitch, signs < 0);
    const uint group = (p->name.x + p->name.z) & (g->groups - 1);
    uint index =
        (group * g->size.w + (GATES ? c.w : 0)) * pitch.w + c.z * pitch.z + c.y * pitch.y + c.x;
    // The axes are mirrored so that the ray rises along each, which saves registers.
    const float4 from = at * signs, per_cell = fabs(inverse);
    float4 walls = fma(cell, signs, fmax(signs, 0.0f));
    if (index != s->pending && (s->path || s->loss)) flush(s, s->pending);
    while (true) {
        // This is the same product as for `end`, so the traversal cannot leave the grid.
        const float4 exits = (walls - from) * per_cell;
        const float next =
            fmin(fmin(exits.x, exits.y), fmin(exits.z, GATES ? fmin(exits.w, end) : end));
        const float length = fmax(next - done, 0.0f), depth = WEIGHTS ? capture * length : 0;
        float path = weight * length;
        if (depth > THIN) {
            path *= mean_transmission(depth);
            weight *= exp(-depth);
        } else if (WEIGHTS) {
            path *= thin_transmission(depth);
            weight = fma(-capture, path, weight);
        }
        s->path += (ulong)fma(path, g->path_one, dither);
        if (LOSSES) s->loss += (ulong)fma(path * absorption, WEIGHT_ONE, dither);
        if (!(next < end)) break;
        flush(s, index);
        done = fmax(next, done);
#define STEP_ALONG(k) \
    if (exits.k <= next) walls.k += 1, index += strides.k
        STEP_ALONG(x);
        STEP_ALONG(y);
        STEP_ALONG(z);
        if (GATES) STEP_ALONG(w);
    }
    s->pending = index;
}

// A flight across more cells than this is traversed, since most of it may lie outside the grid.
#define MAX_SAMPLED_CELLS 64
// A piece of a flight is no deeper than this, optically.
#define MAX_PIECE_DEPTH 0.25f

// The most cells or gates that a flight of one metre can cross along any axis.
INLINE float most_per_metre(const FluenceGrid *g, const float slowness) {
    const float most = fmax(fmax(g->per_metre.x, g->per_metre.y), g->per_metre.z);
    return GATES ? fmax(most, slowness * g->per_metre.w) : most;
}

INLINE bool can_sample(const Scorer *s, const float distance, const float slowness) {
    return distance * most_per_metre(&s->grid, slowness) < MAX_SAMPLED_CELLS;
}

// The share of a piece's length at which it is sampled. The weight decays along it, so an early
// point is a little more likely.
INLINE float sampled_share(const float draw, const float depth) {
    return fma(depth * draw, fma(draw, 0.5f, -0.5f), draw);
}

// Adds a weighted path to the cell of a point, which is given in cells and gates.
INLINE void score_at(Scorer *s, const Photon *p, const float4 at, const float path,
                     const float absorption, const float dither) {
    const FluenceGrid *g = &s->grid;
    const uint4 c = as_uint4(convert_int4_rtn(at)), size = as_uint4(g->size);
    if (c.x >= size.x | c.y >= size.y | c.z >= size.z | (GATES && c.w >= size.w)) return;
    const uint group = (p->name.x + p->name.z) & (g->groups - 1);
    const uint gate = GATES ? group * size.w + c.w : group;
    const uint index = ((gate * size.z + c.z) * size.y + c.y) * size.x + c.x;
    if (index != s->pending) flush(s, s->pending);
    s->pending = index;
    s->path += (ulong)fma(path, g->path_one, dither);
    if (LOSSES) s->loss += (ulong)fma(path * absorption, WEIGHT_ONE, dither);
}

// Scores a flight that ends in scattering by stratified sampling: it is divided into pieces no
// longer than a cell, and each adds its whole track length to the cell of one random point. That is
// unbiased, and scarcely noisier than the traversal, since such flights are random themselves.
INLINE void sample_flight(Scorer *s, const Photon *p, const float3 direction, const float distance,
                          const float slowness, const float absorption, const float capture,
                          const float draw) {
    const FluenceGrid *g = &s->grid;
    const float4 from = (float4)(p->position, GATES ? p->time : 0) - g->low;
    const float4 way = (float4)(direction, GATES ? slowness : 0);
    const float whole_depth = capture * distance;
    if (distance * most_per_metre(g, slowness) < 1 & whole_depth <= THIN) {
        const float4 at =
            fma(way, distance * sampled_share(draw, whole_depth), from) * g->per_metre;
        score_at(s, p, at, p->weight * distance * thin_transmission(whole_depth), absorption, draw);
        return;
    }
    const float4 crossed = distance * way * g->per_metre, cells = fabs(crossed);
    const float most = fmax(fmax(cells.x, cells.y), GATES ? fmax(cells.z, cells.w) : cells.z);
    const float pieces = floor(fmax(most, whole_depth * (1 / MAX_PIECE_DEPTH)) + 1);
    const float share = FAST_INVERSE(pieces), depth = whole_depth * share;
    const float mean = fma(depth * depth, depth * depth * (1 / 120.0f), thin_transmission(depth));
    const float4 stride = share * crossed;
    float4 at = fma(from, g->per_metre, sampled_share(draw, depth) * stride);
    float path = p->weight * distance * share * mean;
    for (float left = pieces; left > 0; left--) {
        score_at(s, p, at, path, absorption, draw);
        at += stride;
        path = fma(-depth * mean, path, path);
    }
}
