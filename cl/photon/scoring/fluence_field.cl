// Converts the sums of fluence.cl into the values of a field, with one work-item per cell.
//
// Expects:
//   WIDE: whether the field holds doubles

#if WIDE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double stored;
#else
typedef float stored;
#endif

typedef struct {
    global const long *sums;  // `layers` grids of cells: one for each gate, band and group
    uint layers;
    int4 size;  // w is the row pitch of the field and of the flags
    global const uchar *flags;
    int solid;
} CellSums;

size_t cell_index(const CellSums *c, const int3 cell, const int row) {
    return ((size_t)cell.z * c->size.y + cell.y) * row + cell.x;
}

float sum_in(const CellSums *c, const int3 cell) {
    float sum = 0;
    for (uint layer = 0; layer < c->layers; layer++)
        sum += c->sums[cell_index(c, cell + (int3)(0, 0, layer * c->size.z), c->size.x)];
    return sum;
}

// Whether a cell is solid, or whether it is fluid. Both are false outside the grid, and for the next
// flag after the solid's, which marks a solid that keeps its sum.
bool has_kind(const CellSums *c, const int3 cell, const bool solid) {
    if (any(cell < 0 || cell >= c->size.xyz)) return false;
    const int flag = c->flags[cell_index(c, cell, c->size.w)];
    return flag != c->solid + 1 && (flag == c->solid) == solid;
}

int3 offset_to(const int neighbour) {
    return (int3)(neighbour % 3, neighbour / 3 % 3, neighbour / 9) - 1;
}

// A mask of the neighbours that receive a solid cell's sum: the fluid cells at its faces, or if
// there are none, those at its edges and corners.
uint recipients_of(const CellSums *c, const int3 cell) {
    const uint at_faces = 1 << 4 | 1 << 10 | 1 << 12 | 1 << 14 | 1 << 16 | 1 << 22;
    uint fluid = 0;
    for (int n = 0; n < 27; n++) fluid |= (uint)has_kind(c, cell + offset_to(n), false) << n;
    return fluid & at_faces ? fluid & at_faces : fluid;
}

// Unless `solid` is negative, cells with that flag pass their sums to the neighbouring fluid.
kernel void write_field(global const long *restrict sums, const uint layers, const int4 size,
                        global const uchar *restrict flags, const int solid, const float factor,
                        const float offset, global stored *restrict field) {
    const uint row = (uint)get_global_id(0) / size.x;
    const int3 cell = (int3)((uint)get_global_id(0) % size.x, row % size.y, row / size.y);
    if (cell.z >= size.z) return;
    const CellSums c = {sums, layers, size, flags, solid};
    float sum = sum_in(&c, cell);
    if (solid >= 0 && has_kind(&c, cell, true)) {
        if (recipients_of(&c, cell)) sum = 0;
    } else if (solid >= 0) {
        for (int n = 0; n < 27; n++) {
            const int3 donor = cell - offset_to(n);
            const uint recipients = has_kind(&c, donor, true) ? recipients_of(&c, donor) : 0;
            if (recipients >> n & 1) sum += sum_in(&c, donor) / popcount(recipients);
        }
    }
    field[cell_index(&c, cell, size.w)] = fma(sum, factor, offset);
}
