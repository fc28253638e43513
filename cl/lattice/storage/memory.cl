// The planes of stored values that hold the fluid or a scalar, as kernels receive them.
//
// A buffer holds one plane, or a few that are interleaved, so a grid may be larger than the device's
// largest buffer.
//
// Expects:
//   PLANES: the number of values stored for each cell
//   PACKED_PLANES: the planes that each buffer but the last one holds
//   FOR_PLANES: applies a macro to each buffer's number
//   PLANE_SKEW: the elements by which each buffer's start is shifted
//   IN_PLACE: 1 if populations stream within one set of planes

#include "lattice/storage/vectors.cl"

#define PLANE_BUFFERS ((PLANES - 1) / PACKED_PLANES + 1)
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
    global stored *source[PLANE_BUFFERS];
    global stored *target[PLANE_BUFFERS];
    Grid grid;
    bool odd;
} Populations;

// Selects a buffer whose number is not known at compile time. An indexed access, or a choice that
// the compiler turns into one, pushes the planes' addresses out of a GPU's registers and takes four
// times as long.
INLINE global stored *any_plane(const Populations *p, const int k) {
    size_t plane = 0;
    UNROLL for (int j = 0; j < PLANE_BUFFERS; j++) {
        plane |= (size_t)p->source[j] & -(size_t)(j == k);
    }
    return (global stored *)plane;
}
