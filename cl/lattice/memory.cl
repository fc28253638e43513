// The PLANES of stored values that hold the fluid or a scalar, as kernels are handed them.
//
// Each is a buffer of its own, so a grid may be larger than the device's largest one.

#define SOURCE_PARAMETER(i) global stored *restrict source##i,
#if IN_PLACE
#define TARGET_PARAMETER(i)
#define TARGET(i) SOURCE(i)
#else
#define TARGET_PARAMETER(i) global stored *restrict target##i,
#define TARGET(i) target##i + i * PLANE_SKEW,
#endif
// The skew keeps the planes out of each other's cache sets on a CPU.
#define SOURCE(i) source##i + i * PLANE_SKEW,

// A kernel's first parameters, and the value to make of them. `step` counts the finished steps.
// GRID is `grid`, or the same numbers compiled in.
#define POPULATION_PARAMETERS \
    FOR_PLANES(SOURCE_PARAMETER) FOR_PLANES(TARGET_PARAMETER) const ulong step, const Grid grid
#define POPULATIONS(odd) {{FOR_PLANES(SOURCE)}, {FOR_PLANES(TARGET)}, GRID, odd}

typedef struct {
    global stored *source[PLANES];
    global stored *target[PLANES];
    Grid grid;
    bool odd;
} Populations;

// For a k that is not known when compiling. Indexing, or a choice that the compiler turns into that,
// pushes the planes' addresses out of a GPU's registers and costs four times the time.
INLINE global stored *any_plane(const Populations *p, const int k) {
    size_t plane = 0;
    UNROLL for (int j = 0; j < PLANES; j++) plane |= (size_t)p->source[j] & -(size_t)(j == k);
    return (global stored *)plane;
}
