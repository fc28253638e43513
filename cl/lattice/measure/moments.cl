// Samples, sums and averages the fluid's density and velocity.
//
// Expects:
//   D: the number of dimensions
//   INDEX: the integer type of a cell's index
//   SUM_GROUP: the work-items of a work-group

#include "lattice/measure/output_fields/vorticity.cl"
#include "lattice/measure/partial_sums.cl"
#include "lattice/step/view.cl"

// The moments with the pressure that the outlets have in common.
INLINE real4 reading_at(const View *view, const int3 cell) {
    if (is_solid(view, cell)) return 0;
    return fluid_moments_at(view, cell) + (real4)(0, 0, 0, 3 * view->outlets->pressure[0]);
}

kernel void sample_moments(VIEW_PARAMETERS, CHUNK_PARAMETERS) {
    if (get_global_id(0) >= chunk.count) return;
    const View view = VIEW;
    staged[get_global_id(0)] = reading_at(&view, cell_in(&chunk));
}

kernel void gather_moments(VIEW_PARAMETERS, global const uint *cells, const uint count,
                           global real4 *staged) {
    if (get_global_id(0) >= count) return;
    const View view = VIEW;
    staged[get_global_id(0)] = reading_at(&view, convert_int3(vload3(get_global_id(0), cells)));
}

kernel void total_moments(VIEW_PARAMETERS, CHUNK_PARAMETERS) {
    local real4 terms[SUM_GROUP];
    const View view = VIEW;
    int3 cell;
    const real4 term = find_term(GRID, flags, &chunk, &cell) ? reading_at(&view, cell) : 0;
    add_terms(terms, term, chunk, staged);
}

// Sums the squares of the speed and of the vorticity.
kernel void total_squares(VIEW_PARAMETERS, CHUNK_PARAMETERS) {
    local real4 terms[SUM_GROUP];
    const View view = VIEW;
    int3 cell;
    real4 term = 0;
    if (find_term(GRID, flags, &chunk, &cell)) {
        const real4 m = reading_at(&view, cell), curl = vorticity_at(&view, cell);
        term.x = fma(m.x, m.x, fma(m.y, m.y, m.z * m.z));
        term.y = fma(curl.x, curl.x, fma(curl.y, curl.y, curl.z * curl.z));
    }
    add_terms(terms, term, chunk, staged);
}

// Welford's update of a mean, and of the sum of squares about it, with the n-th sample.
INLINE void average_in(global real *mean, global real *squares, const real value, const real n) {
    const real before = value - *mean;
    *mean += before / n;
    *squares = fma(before, value - *mean, *squares);
}

#define AVERAGE_PARAMETERS(k) global real *mean##k, global real *squares##k

// The pairs of planes are for the density and then the velocity. In 2D the last pair is not used.
kernel void average_moments(VIEW_PARAMETERS, const ulong n, AVERAGE_PARAMETERS(0),
                            AVERAGE_PARAMETERS(1), AVERAGE_PARAMETERS(2), AVERAGE_PARAMETERS(3)) {
    int3 cell;
    if (!find_cell(GRID, &cell)) return;
    const INDEX at = index_of(GRID, cell);
    const View view = VIEW;
    const real4 m = reading_at(&view, cell);
    average_in(mean0 + at, squares0 + at, m.w, n);
    average_in(mean1 + at, squares1 + at, m.x, n);
    average_in(mean2 + at, squares2 + at, m.y, n);
    if (D == 3) average_in(mean3 + at, squares3 + at, m.z, n);
}
