// Samples, sums and averages a plane of reals, such as a scalar.
//
// Expects:
//   INDEX: the integer type of a cell's index
//   FLAG_COVERED: the bit that marks a cell which a body that moves has covered
//   SUM_GROUP: the work-items of a work-group

#include "lattice/measure/partial_sums.cl"

kernel void sample_plane(GRID_PARAMETERS, global const real *plane, CHUNK_PARAMETERS) {
    if (get_global_id(0) >= chunk.count) return;
    staged[get_global_id(0)] = plane[index_of(GRID, cell_in(&chunk))];
}

kernel void total_plane(GRID_PARAMETERS, global const real *plane, global const uchar *flags,
                        CHUNK_PARAMETERS) {
    local real4 terms[SUM_GROUP];
    int3 cell;
    const real term = find_term(GRID, flags, &chunk, &cell) ? plane[index_of(GRID, cell)] : 0;
    add_terms(terms, term, chunk, staged);
}

// Counts the level's own fluid cells that no body covers.
kernel void total_cells(GRID_PARAMETERS, global const uchar *flags, CHUNK_PARAMETERS) {
    local real4 terms[SUM_GROUP];
    int3 cell;
    add_terms(terms, (real)find_term(GRID, flags, &chunk, &cell), chunk, staged);
}

kernel void sample_covered(GRID_PARAMETERS, global const uchar *flags, CHUNK_PARAMETERS) {
    if (get_global_id(0) >= chunk.count) return;
    staged[get_global_id(0)] = (real)((flags[index_of(GRID, cell_in(&chunk))] & FLAG_COVERED) != 0);
}

kernel void gather_plane(GRID_PARAMETERS, global const real *plane, global const uint *cells,
                         const uint count, global real4 *staged) {
    if (get_global_id(0) >= count) return;
    staged[get_global_id(0)] = plane[index_of(GRID, convert_int3(vload3(get_global_id(0), cells)))];
}

// Welford's update with the n-th sample. It keeps the root of the sum of squares, because in single
// precision the squares of 1e20 overflow and those of 1e-20 lose their digits.
kernel void average_plane(GRID_PARAMETERS, global const real *plane, const ulong n,
                          global real *mean, global real *root) {
    int3 cell;
    if (!find_cell(GRID, &cell)) return;
    const INDEX at = index_of(GRID, cell);
    const real before = plane[at] - mean[at], count = n;
    mean[at] += before / count;
    const int exponent = ilogb(fmax(fmax(fabs(before), root[at]), (real)FLT_MIN));
    const real old = ldexp(root[at], -exponent), added = ldexp(before, -exponent);
    root[at] = ldexp(sqrt(fma(added * added, (count - 1) / count, old * old)), exponent);
}
