// Scores a flight by stratified sampling: it is divided into pieces no longer than a cell, and each
// adds its whole track length to the cell of one random point. That is unbiased, and in a turbid
// medium scarcely noisier than a traversal, since the flights are random themselves.
//
// Expects:
//   LOSSES: whether the absorbed power is scored
//   GATES: whether the fluence has time gates

#include "photon/fixed_point.cl"
#include "photon/scoring/fluence.cl"
#include "photon/vector.cl"

// A flight across more cells than this is clipped first, since most of it may lie outside the grid.
#define MAX_UNCLIPPED_CELLS 64
// A piece of a flight is no deeper than this, optically.
#define MAX_PIECE_DEPTH 0.25f

// The most cells or gates that a flight of one metre can cross along any axis.
INLINE float most_per_metre(const FluenceGrid *g, const float slowness) {
    const float most = fmax(fmax(g->per_metre.x, g->per_metre.y), g->per_metre.z);
    return GATES ? fmax(most, slowness * g->per_metre.w) : most;
}

INLINE float longest_unclipped(const FluenceGrid *g, const float slowness) {
    return MAX_UNCLIPPED_CELLS * FAST_INVERSE(most_per_metre(g, slowness));
}

// Returns false if the flight misses the grid.
INLINE bool clip_flight(const FluenceGrid *g, Flight *f) {
    if (f->distance < longest_unclipped(g, f->way.w)) return true;
    const float2 span = span_in_grid(g, f);
    f->from = fma(f->way, (float4)span.x, f->from);
    f->distance = span.y - span.x;
    f->weight *= FAST_EXP(-f->capture * span.x);
    return span.x < span.y;
}

// Finds the cell of a point, which is given in cells and gates. Returns false if there is none.
INLINE bool find_cell(const FluenceGrid *g, const uint group, const float4 at, uint *index) {
    const uint4 c = (uint4)(cell_indices(at.xyz), cell_index(at.w)), size = as_uint4(g->size);
    const uint gate = GATES ? group * size.w + c.w : group;
    *index = ((gate * size.z + c.z) * size.y + c.y) * size.x + c.x;
    return c.x < size.x & c.y < size.y & c.z < size.z & (!GATES || c.w < size.w);
}

// The weighted length of a piece, and the weight that is absorbed along it, in fixed point.
INLINE ulong2 amounts_of(const FluenceGrid *g, const Flight *f, const float path, const float draw) {
    return (ulong2)((ulong)fma(path, g->path_one, draw),
                    LOSSES ? (ulong)fma(path * f->absorption, WEIGHT_ONE, draw) : 0);
}

// The uniform random number `draw` places the points, and makes the rounding stochastic.
INLINE void sample_flight(Scorer *s, const Flight *f, const float draw) {
    const FluenceGrid *g = &s->grid;
    const float4 velocity = f->way * g->per_metre, speed = fabs(velocity);
    const float most = fmax(fmax(speed.x, speed.y), GATES ? fmax(speed.z, speed.w) : speed.z);
    const uint more = cell_index(f->distance * fmax(most, f->capture * (1 / MAX_PIECE_DEPTH)));
    const float length = f->distance * FAST_INVERSE((float)(more + 1));
    const float depth = f->capture * length;
    const float mean = fma(depth, fma(depth, fma(depth, fma(depth, 1 / 120.0f, -1 / 24.0f), 1 / 6.0f), -0.5f), 1.0f);
    // The weight decays along a piece, so an early point is a little more likely.
    const float share = fma(depth * draw, fma(draw, 0.5f, -0.5f), draw);
    const float4 piece = velocity * length;
    float4 at = fma(piece, (float4)share, f->from * g->per_metre);
    float path = f->weight * length * mean;
    uint index;
    if (find_cell(g, f->group, at, &index)) {
        if (index != s->pending) flush(s, s->pending);
        const ulong2 amounts = amounts_of(g, f, path, draw);
        s->pending = index;
        s->path += amounts.x;
        s->loss += amounts.y;
    }
#pragma unroll 1
    for (uint n = more; n > 0; n--) {
        at += piece;
        path = fma(-depth * mean, path, path);
        const ulong2 amounts = amounts_of(g, f, path, draw);
        if (find_cell(g, f->group, at, &index)) add_to_cell(s, index, amounts.x, amounts.y);
    }
}
