// Evenly spaced cells, numbered with x fastest. A launch takes `count` of them from `first` on, a
// work-item for each, and gives four reals for each.

typedef struct {
    ulong first;
    uint count;
    uint start[3];
    uint size[3];
    uint stride[3];
} Portion;

#define PORTION_PARAMETERS const Portion portion, global real4 *restrict staged

INLINE int3 cell_in(const Portion *portion) {
    const ulong n = portion->first + get_global_id(0), row = n / portion->size[0];
    const uint3 steps =
        (uint3)(n % portion->size[0], row % portion->size[1], row / portion->size[1]);
    return convert_int3(vload3(0, portion->start) + steps * vload3(0, portion->stride));
}

// For a total, a few work-items share each row, and each adds up the cells that fall to it in turn.
#define FOR_COMB(cell) \
    for (int3 cell = cell_in(&portion); cell.x < grid.nx; cell.x += portion.size[0])

// Welford's update of a mean and of the sum of the squares about it, with the n-th value.
INLINE void average_in(global real *mean, global real *squares, const real value, const real n) {
    const real before = value - *mean;
    *mean += before / n;
    *squares = fma(before, value - *mean, *squares);
}
