// The planes of stored values that hold the fluid or a scalar, as kernels receive them.
//
// A few planes may be interleaved in one array. The arrays of a small grid share a buffer, since each
// buffer adds to the cost of a launch, and so do those on a CPU, which has few registers for addresses.
// Otherwise each has its own, so a grid may be larger than the device's largest buffer.
//
// Expects:
//   PLANES: the number of values stored for each cell
//   PACKED_PLANES: the planes in each array but the last, which has one
//   FOR_PLANE_BUFFERS: applies a macro to each buffer's number
//   FOR_PLANE_ARRAYS: applies a macro to each array's number and that of its buffer
//   SHARED_BUFFER: 1 if the arrays share a buffer
//   ARRAY_STRIDE: `lattice_stride` or its value, by which each array starts later in its buffer than the last
//   IN_PLACE: 1 if populations stream within one set of planes

#include "lattice/storage/vectors.cl"

#define PLANE_ARRAYS ((PLANES - 1) / PACKED_PLANES + 1)
#define SOURCE_PARAMETER(n) global stored *restrict source##n,
#define SOURCE(i, n) source##n + i * ARRAY_STRIDE,
#if IN_PLACE
#define TARGET_PARAMETER(n)
#define TARGET(i, n) SOURCE(i, n)
#else
#define TARGET_PARAMETER(n) global stored *restrict target##n,
#define TARGET(i, n) target##n + i * ARRAY_STRIDE,
#endif

// These are a kernel's first parameters, and the initialiser that makes a `Populations` of them.
// `step` counts the finished steps.
#define POPULATION_PARAMETERS                                               \
    FOR_PLANE_BUFFERS(SOURCE_PARAMETER) FOR_PLANE_BUFFERS(TARGET_PARAMETER) \
    const ulong lattice_stride, const ulong step, GRID_PARAMETERS
#define POPULATIONS(odd) {{FOR_PLANE_ARRAYS(SOURCE)}, {FOR_PLANE_ARRAYS(TARGET)}, GRID, odd}

typedef struct {
    global stored *source[PLANE_ARRAYS];
    global stored *target[PLANE_ARRAYS];
    Grid grid;
    bool odd;
} Populations;

// Selects an array whose number is not known at compile time. An indexed access, or a choice that
// the compiler turns into one, pushes the planes' addresses out of a GPU's registers and takes four
// times as long.
INLINE global stored *any_plane(const Populations *p, const int k) {
    if (SHARED_BUFFER) return p->source[0] + k * (p->source[1] - p->source[0]);
    size_t plane = 0;
    UNROLL for (int j = 0; j < PLANE_ARRAYS; j++) {
        plane |= (size_t)p->source[j] & -(size_t)(j == k);
    }
    return (global stored *)plane;
}
