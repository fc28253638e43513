// Scores a flight by stratified sampling: it is divided into pieces about as long as a cell, and
// each adds its whole track length to the cell of one random point. That is unbiased, and in a
// turbid medium scarcely noisier than a traversal, since the flights are random themselves.
//
// Expects:
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   LOSSES: whether the absorbed power is scored
//   NARROW_SUMS: whether the fluence has narrow sums (narrow_sums.cl)
//   GATES: whether the fluence has time gates

#include <schlieren/random.cl>

#include "device/atomic.cl"
#include "photon/arithmetic.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/scoring/bands.cl"
#include "photon/scoring/fluence.cl"
#include "photon/vector.cl"

// A flight across more cells than this is clipped first, since most of it may lie outside the grid.
#define MAX_UNCLIPPED_CELLS 64

// Of a cube, rounded down.
#define SIDE_OVER_DIAGONAL 0.57f
// A position or a time of this many strides rounds the next by 2^-12 of it at most.
#define MAX_STRIDES 4096

// The most cells or gates that a flight of one metre can cross along any axis.
INLINE float most_per_metre(const FluenceGrid *g, const float slowness) {
    const float most = greatest(g->per_metre.xyz);
    return GATES ? fmax(most, slowness * g->per_metre.w) : most;
}

INLINE float longest_unclipped(const FluenceGrid *g, const float slowness) {
    return MAX_UNCLIPPED_CELLS * FAST_INVERSE(most_per_metre(g, slowness));
}

// Up to this length a flight is one piece: about a cell's diagonal, if that is thin.
INLINE float longest_piece(const FluenceGrid *g, const float slowness, const float capture) {
    return FAST_INVERSE(
        fmax(SIDE_OVER_DIAGONAL * most_per_metre(g, slowness), WEIGHTS ? capture * (1 / THIN) : 0));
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
INLINE bool find_cell(const FluenceGrid *g, const uint layer, const float4 at, uint *index) {
    const uint4 c = (uint4)(cell_indices(at.xyz), cell_index(at.w)), size = as_uint4(g->size);
    const uint gate = GATES ? layer * size.w + c.w : layer;
    *index = ((gate * size.z + c.z) * size.y + c.y) * size.x + c.x;
    return c.x < size.x & c.y < size.y & c.z < size.z & (!GATES || c.w < size.w);
}

// A warp waits for the flight with the most pieces. So a flight that starts in the grid is cut
// where they can all be queued at once. `one_piece` is from `longest_piece`.
INLINE float longest_scored(const FluenceGrid *g, const Photon *p, const float slowness,
                            const float one_piece) {
    const float4 at = from_corner(g, p) * g->per_metre;
    const float stride = (QUEUED_ADDITIONS - 0.01f) * SIDE_OVER_DIAGONAL * one_piece;
    // Equal strides all round the same way, so they must be far above the last digits.
    const bool is_resolved = greatest(fabs(p->position)) < MAX_STRIDES * stride &
                             fabs(p->time) < MAX_STRIDES * stride * slowness;
    uint index;
    return is_resolved & find_cell(g, 0, at, &index) ? stride : INFINITY;
}

// The weighted length of a piece, and the weight that is absorbed along it, in fixed-point units.
INLINE float2 amounts_of(const FluenceGrid *g, const Flight *f, const float path) {
    return (float2)(path * g->path_one, LOSSES ? path * f->absorption * WEIGHT_ONE : 0);
}

INLINE ulong2 rounded(const float2 amounts, const float dither) {
    return (ulong2)((ulong)(amounts.x + dither), LOSSES ? (ulong)(amounts.y + dither) : 0);
}

// The point at which a piece of this length is scored, in cells and gates. The weight decays along
// it, so an early point is a little more likely.
INLINE float4 point_of_piece(const FluenceGrid *g, const Flight *f, const float length,
                             const float draw) {
    const float share = fma(f->capture * length * draw, fma(draw, 0.5f, -0.5f), draw);
    return fma(f->way, (float4)(length * share), f->from) * g->per_metre;
}

// `at` and `amounts` are those of the piece before, and each piece loses the share `lost` of its
// weight.
INLINE void add_pieces(Scorer *s, const uint layer, float4 at, const float4 piece, int count,
                       float2 amounts, const float lost, const float dither) {
    if (NARROW_SUMS && fmax(amounts.x, amounts.y) < s->grid.narrow_limit) {
#pragma unroll
        for (int k = 1; k < QUEUED_ADDITIONS; k++, count--) {
            at += piece;
            amounts = fma((float2)-lost, amounts, amounts);
            if (find_cell(&s->grid, layer, at, &s->queued[k].index) & count > 0)
                s->queued[k].amounts = convert_uint2(amounts + dither) * (uint2)(1, LOSSES);
        }
    }
#pragma unroll 1
    for (; count > 0; count--) {
        at += piece;
        amounts = fma((float2)-lost, amounts, amounts);
        uint index;
        if (find_cell(&s->grid, layer, at, &index)) add_to_cell(s, index, rounded(amounts, dither));
    }
}

// Divides a flight into pieces that are thin and no longer than a cell. It scores all but the
// first, and returns their length.
INLINE float score_later_pieces(Scorer *s, const Flight *f, const float draw,
                                const float dither) {
    const FluenceGrid *g = &s->grid;
    const float4 velocity = f->way * g->per_metre, speed = fabs(velocity);
    const float most = fmax(fmax(speed.x, speed.y), GATES ? fmax(speed.z, speed.w) : speed.z);
    const uint later = cell_index(f->distance * fmax(most, f->capture * (1 / THIN)));
    const float length = f->distance * FAST_INVERSE((float)(later + 1));
    const float depth = f->capture * length, mean = thin_transmission(depth);
    const float4 piece = (float4)(kept3(velocity.xyz * length), velocity.w * length);
    const float4 at = point_of_piece(g, f, length, draw);
    const float2 amounts = amounts_of(g, f, f->weight * length * mean);
    const float lost = kept(depth * mean);
    add_pieces(s, f->layer, at, piece, later, amounts, lost, dither);
    return length;
}

// `longest` is from `longest_piece`, and `mean` is the whole flight's `thin_transmission`. The
// words z and w of the flight's bits place the points and make the rounding stochastic. Otherwise
// those decide only what follows the flight. The scorer's queue must be empty.
INLINE void sample_flight(Scorer *s, const Flight *f, const float longest, float mean,
                          const uint4 bits) {
    const FluenceGrid *g = &s->grid;
    const float draw = uniform_from(bits.z), dither = fma((float)(int)bits.w, 0x1p-32f, 0.5f);
    float length = f->distance;
    if (length > longest) {
        length = score_later_pieces(s, f, draw, dither);
        mean = thin_transmission(f->capture * length);
    }
    uint index;
    if (!find_cell(g, f->layer, point_of_piece(g, f, length, draw), &index)) return;
    if (NARROW_SUMS && index != s->pending && (s->path | s->loss) < g->narrow_limit) {
        s->queued[0] = (Addition){s->pending, (uint2)(s->path, s->loss)};
        s->path = s->loss = 0;
    } else if (index != s->pending) {
        flush(s, s->pending);
    }
    const ulong2 amounts = rounded(amounts_of(g, f, f->weight * length * mean), dither);
    s->pending = index;
    s->path += amounts.x;
    s->loss += amounts.y;
}

// Like `sample_flight`, for a flight of any length.
INLINE void clip_and_sample(Scorer *s, Flight *f, const float slowness, const uint4 bits) {
    if (clip_flight(&s->grid, f))
        sample_flight(s, f, longest_piece(&s->grid, slowness, f->capture),
                      thin_transmission(f->capture * f->distance), bits);
}

// The energy that a photon loses as it is re-emitted (the Stokes shift) is absorbed where it was.
// The amount is negative if it has gained energy.
INLINE void score_stokes_loss(const Scorer *s, const Photon *absorbed, const float new_wavelength) {
    const FluenceGrid *g = &s->grid;
    const float lost = power_of(s, absorbed) * (1 - absorbed->wavelength / new_wavelength);
    uint index;
    if (find_cell(g, layer_of(absorbed->name, g->groups, g->bands, s->band),
                  from_corner(g, absorbed) * g->per_metre, &index))
        atomic_add_64(s->losses + index, convert_long_rte(lost * WEIGHT_ONE));
}

// What a surface absorbs counts a quarter of a cell beneath it, in sums that follow those of the bulk.
INLINE void score_surface_loss(const Scorer *s, const Photon *p, const float3 normal) {
    const FluenceGrid *g = &s->grid;
    const float4 beneath = from_corner(g, p) * g->per_metre - (float4)(normal / 4, 0);
    uint index;
    if (find_cell(g, layer_of(p->name, g->groups, g->bands, s->band), beneath, &index))
        atomic_add_64(s->losses + g->count + index, convert_long_rte(power_of(s, p) * WEIGHT_ONE));
}
