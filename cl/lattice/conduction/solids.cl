// Conduction in the network of the solids, with a work-item for each node (`stepping.rs`).
//
// Expects:
//   GIVEN_CASES: a `case` for each task that returns its body's power per volume, or its condition

#include "lattice/model/table.cl"
#include "lattice/storage/divergence.cl"

// A last one follows the nodes, so that each knows where its edges and its terms end.
typedef struct {
    uint first_edge, first_term, task;
    float volume, capacity, inertia;
} Node;

typedef struct {
    uint other;
    float conductance;
} Edge;

// Where a node touches a boundary that has a condition.
typedef struct {
    uint task;
    float at[3];
    float factor, conductance;
} Term;

typedef struct {
    real change;      // that of its value in the last step
    real taken;       // what the fluid has taken in this one
    real absorbed;    // what light gives it in each
    real mean, root;  // its average over time, and the root of the sum of squares about that
} NodeState;

INLINE real given_by(const uint task, const float3 at, const real t, global const real *number) {
    const real x = at.x, y = at.y, z = at.z;
    switch (task) {
        GIVEN_CASES
        default: return 0;
    }
}

// A value has two parts, since a metal's changes and gradients are below its last digit.
kernel void conduct(const uint count, global const Node *restrict nodes, global const Edge *restrict edges,
                    global const Term *restrict terms, global const real *restrict number, const ulong step,
                    global const real *restrict before, global real *restrict values,
                    global NodeState *restrict states, global Divergence *divergence, const uint field) {
    const uint n = get_global_id(0);
    if (n >= count) return;
    const Node node = nodes[n];
    const real high = before[2 * n], low = before[2 * n + 1], t = step - REAL(0.5);
    real gain = fma((real)node.volume, given_by(node.task, 0, t, number), states[n].absorbed - states[n].taken);
    for (uint k = node.first_edge; k < nodes[n + 1].first_edge; k++) {
        const Edge edge = edges[k];
        gain = fma((real)edge.conductance, (before[2 * edge.other] - high) + (before[2 * edge.other + 1] - low), gain);
    }
    for (uint k = node.first_term; k < nodes[n + 1].first_term; k++) {
        const Term term = terms[k];
        const real given = given_by(term.task, vload3(0, term.at), t, number);
        gain = fma((real)term.factor, term.conductance == 0 ? given : (given - high) - low, gain);
    }
    const real change = fma((real)node.inertia, states[n].change, gain) / ((real)node.capacity + node.inertia);
    const real rest = low + change, sum = high + rest;
    values[2 * n] = sum;
    values[2 * n + 1] = rest - (sum - high);
    states[n].change = change;
    states[n].taken = 0;
    record_divergence(divergence, !isfinite(sum), field, step - 1, (int3)0);
}

// It follows each step of a level. Each of the nodes that its links meet has a range of their slots.
kernel void take_heat(const uint count, global const uint2 *restrict met, global const real *restrict heat,
                      const float volume, global NodeState *restrict states) {
    const uint n = get_global_id(0);
    if (n >= count) return;
    real sum = 0;
    for (uint slot = met[n].y; slot < met[n + 1].y; slot++) sum += heat[slot];
    states[met[n].x].taken = fma((real)volume, sum, states[met[n].x].taken);
}

// Welford's update with the n-th sample.
kernel void average_nodes(const uint count, global const real *restrict values, global NodeState *restrict states,
                          const ulong n) {
    if (get_global_id(0) >= count) return;
    global NodeState *own = states + get_global_id(0);
    const real mean = n > 1 ? own->mean : 0, before = values[2 * get_global_id(0)] - mean, samples = n;
    own->mean = mean + before / samples;
    own->root = n > 1 ? hypot(own->root, before * sqrt((samples - 1) / samples)) : 0;
}
