// Reads and averages planes of reals, and copies populations to and from a checkpoint.

kernel void sample_plane(const Grid grid, global const real *plane, PORTION_PARAMETERS) {
    if (get_global_id(0) >= portion.count) return;
    staged[get_global_id(0)] = plane[index_of(grid, cell_in(&portion))];
}

kernel void total_plane(const Grid grid, global const real *plane, PORTION_PARAMETERS) {
    if (get_global_id(0) >= portion.count) return;
    real sum = 0;
    FOR_COMB(cell) sum += plane[index_of(grid, cell)];
    staged[get_global_id(0)] = sum;
}

kernel void gather_plane(const Grid grid, global const real *plane, global const uint *cells,
                         const uint count, global real4 *staged) {
    if (get_global_id(0) >= count) return;
    staged[get_global_id(0)] = plane[index_of(grid, convert_int3(vload3(get_global_id(0), cells)))];
}

// Welford's update for a scalar. It keeps the root of the sum of the squares, since in single
// precision the squares of 1e20 overflow and those of 1e-20 lose their digits.
kernel void average_plane(const Grid grid, global const real *plane, const ulong n,
                          global real *mean, global real *root) {
    int3 cell;
    if (!find_cell(grid, &cell)) return;
    const INDEX at = index_of(grid, cell);
    const real before = plane[at] - mean[at], count = n;
    mean[at] += before / count;
    const int exponent = ilogb(fmax(fmax(fabs(before), root[at]), (real)FLT_MIN));
    const real old = ldexp(root[at], -exponent), added = ldexp(before, -exponent);
    root[at] = ldexp(sqrt(fma(added * added, (count - 1) / count, old * old)), exponent);
}

// Each cell's own values side by side, which no longer shows how they were streamed.
kernel void export_populations(POPULATION_PARAMETERS, global const uchar *flags,
                               const Portion portion, global stored *staged) {
    if (get_global_id(0) >= portion.count) return;
    const Populations p = POPULATIONS(step & 1);
    const int3 cell = cell_in(&portion);
    const bool solid = flags[index_of(grid, cell)] == FLAG_SOLID;
    UNROLL for (int k = 0; k < PLANES; k++) {
        staged[PLANES * get_global_id(0) + k] = encode(solid ? 0 : load_kept(&p, cell, k));
    }
}

kernel void import_populations(POPULATION_PARAMETERS, const Portion portion,
                               global const stored *staged) {
    if (get_global_id(0) >= portion.count) return;
    const Populations p = POPULATIONS(step & 1);
    const int3 cell = cell_in(&portion);
    UNROLL for (int k = 0; k < PLANES; k++) {
        replace_kept(&p, cell, k, decode(staged[PLANES * get_global_id(0) + k]));
    }
}
