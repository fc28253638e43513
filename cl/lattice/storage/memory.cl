// The planes of stored values that hold the fluid or a scalar, as kernels receive them.
//
// Each plane is a buffer of its own, so a grid may be larger than the device's largest buffer.
//
// Expects:
//   PLANES: the number of values stored for each cell
//   FOR_PLANES: applies a macro to each plane's number
//   PLANE_SKEW: the elements by which each plane's start is shifted
//   IN_PLACE: 1 if populations stream within one set of planes

#include "lattice/storage/vectors.cl"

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

// These are a kernel's first parameters, and the initialiser that makes a `Populations` of them.
// `step` counts the finished steps.
#define POPULATION_PARAMETERS \
    FOR_PLANES(SOURCE_PARAMETER) FOR_PLANES(TARGET_PARAMETER) const ulong step, GRID_PARAMETERS
#define POPULATIONS(odd) {{FOR_PLANES(SOURCE)}, {FOR_PLANES(TARGET)}, GRID, odd}

typedef struct {
    global stored *source[PLANES];
    global stored *target[PLANES];
    Grid grid;
    bool odd;
} Populations;

// Selects a plane whose number is not known at compile time. An indexed access, or a choice that
// the compiler turns into one, pushes the planes' addresses out of a GPU's registers and takes four
// times as long.
INLINE global stored *any_plane(const Populations *p, const int k) {
    size_t plane = 0;
    UNROLL for (int j = 0; j < PLANES; j++) plane |= (size_t)p->source[j] & -(size_t)(j == k);
    return (global stored *)plane;
}
