// A boolean's formula, and the first crossing of its operands that is a face of its own.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   UNION, DIFFERENCE, END_OF_FORMULA: the operators of a formula, which are negative

#include "photon/geometry/instances.cl"
#include "photon/geometry/ray.cl"
#include "photon/vector.cl"

// A formula is in postfix order. Its stack holds one bit for each operand.
INLINE uint2 apply_operator(const int operation, const uint2 stack) {
    const uint2 first = stack >> 1, second = stack & 1;
    return operation == UNION        ? first | second
           : operation == DIFFERENCE ? first & ~second
                                     : first & (second | ~1u);
}

// The same for whether a segment may be inside somewhere (x), and whether it surely is throughout (y).
INLINE uint2 apply_to_segment(const int operation, const uint2 stack) {
    return apply_operator(operation, operation == DIFFERENCE ? stack & ~1u | stack.yx & 1 : stack);
}

// What a boolean is like just past some distance along a ray.
typedef struct {
    bool is_inside;
    bool is_known;  // not if an operand's third crossing may have been passed
    int crowd;      // the crossings that rounding cannot tell from that distance
    float next;     // the distance of the next crossing
    int instance;   // whose crossing that is
} Station;

INLINE Station station_at(const Geometry *g, const uint formula, const float3 *crossings,
                          const float distance) {
    Station here = {false, true, 0, INFINITY, NONE};
    uint2 stack = 0;
#pragma unroll 1
    for (uint n = formula; g->lists[n] != END_OF_FORMULA; n++) {
        const int term = g->lists[n];
        if (term < 0) {
            stack = apply_operator(term, stack);
            continue;
        }
        const float3 own = *crossings++;
        const int passed = (own.x <= distance) + (own.y <= distance), left = (int)own.z - passed;
        const float next = passed == 0 ? own.x : passed == 1 ? own.y : INFINITY;
        const float2 apart = fabs(own.xy - distance) - 32 * ROUNDING * distance;
        stack = stack << 1 | (uint)(left & 1);
        here.is_known &= passed < 2 || left == 0;
        here.crowd += (apart.x <= 0) + (apart.y <= 0);
        if (next < here.next) here.instance = term;
        here.next = fmin(here.next, next);
    }
    here.is_inside = stack.x & 1;
    return here;
}

// Passes over the crossings that are surely hidden, each of which would cost a trace and a probe.
// This is the ray classification of Roth, Comput. Graph. Image Process. 18, 109 (1982).
INLINE void intersect_boolean(const Geometry *g, const uint formula, const float3 *crossings,
                              const float reach, Hit *hit) {
    Station last = {.next = 0, .instance = NONE};
    while (last.next < reach && last.next <= hit->limit) {
        const Station here = station_at(g, formula, crossings, last.next);
        const bool is_hidden = here.is_known && here.crowd < 2 && here.is_inside == last.is_inside;
        if (last.instance != NONE && !is_hidden) {
            const float second = here.crowd < 2 ? here.next : last.next;
            note_exact_hit(hit, (float2)(last.next, second), last.instance);
            return;
        }
        last = here;
    }
}
