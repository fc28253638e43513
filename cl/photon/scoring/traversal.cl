// Scores a flight in each cell that it crosses, as in Amanatides and Woo, Eurographics 1987.
//
// Expects:
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   LOSSES: whether the absorbed power is scored
//   GATES: whether the fluence has time gates

#include "photon/fixed_point.cl"
#include "photon/scoring/fluence.cl"
#include "photon/vector.cl"

// The uniform random number `dither` makes the rounding stochastic; otherwise all photons of a beam
// would round the same way.
INLINE void traverse_flight(Scorer *s, const Flight *f, const float dither) {
    const FluenceGrid *g = &s->grid;
    const float4 at = f->from * g->per_metre, velocity = f->way * g->per_metre;
    const float2 span = span_in_grid(g, f);
    const float end = span.y, capture = f->capture;
    float done = span.x;
    if (!(done < end)) return;

    const float4 top = convert_float4(g->size - 1), signs = copysign((float4)1, velocity);
    const float4 cell = clamp(floor(fma(velocity, done, at)), (float4)0, top);
    float weight = WEIGHTS && done > 0 ? f->weight * exp(-capture * done) : f->weight;
    const int4 c = convert_int4(cell);
    const int4 pitch =
        (int4)(1, g->size.x, g->size.x * g->size.y, g->size.x * g->size.y * g->size.z);
    const int4 strides = select(pitch, -pitch, signs < 0);
    uint index =
        (f->layer * g->size.w + (GATES ? c.w : 0)) * pitch.w + c.z * pitch.z + c.y * pitch.y + c.x;
    // The axes are mirrored so that the ray rises along each, which saves registers.
    const float4 from = at * signs, per_cell = fabs(metres_per_cell(g, f));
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
        if (LOSSES) s->loss += (ulong)fma(path * f->absorption, WEIGHT_ONE, dither);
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
