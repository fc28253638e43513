// Hands sums of fluence.cl to a field, a work-item for each cell.

#if WIDE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double stored;
#else
typedef float stored;
#endif

// `sums` has so many `layers` of cells: each gate of each group.
kernel void publish(global const ulong *restrict sums, const uint cells, const uint layers,
                    const float factor, const float offset, global stored *restrict field,
                    const uint row, const uint pitch) {
    const size_t cell = get_global_id(0);
    if (cell >= cells) return;
    float sum = 0;
    for (uint layer = 0; layer < layers; layer++) sum += sums[(size_t)layer * cells + cell];
    field[cell / row * pitch + cell % row] = fma(sum, factor, offset);
}
