// Reads and averages planes of reals, and copies populations to and from a checkpoint.

kernel void sample_plane(global const real *plane, PORTION_PARAMETERS) {
    if (get_global_id(0) >= portion.count) return;
    staged[get_global_id(0)] = plane[index_of(cell_in(&portion))];
}

kernel void total_plane(global const real *plane, PORTION_PARAMETERS) {
    if (get_global_id(0) >= portion.count) return;
    real sum = 0;
    FOR_COLUMN(cell) sum += plane[index_of(cell)];
    staged[get_global_id(0)] = sum;
}

kernel void gather_plane(global const real *plane, global const uint *cells, const uint count,
                         global real4 *staged) {
    if (get_global_id(0) >= count) return;
    staged[get_global_id(0)] = plane[index_of(convert_int3(vload3(get_global_id(0), cells)))];
}

kernel void average_plane(global const real *plane, const ulong n, global real *mean,
                          global real *squares) {
    const int3 cell = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    if (cell.x >= NX || cell.y >= NY) return;
    average_in(mean + index_of(cell), squares + index_of(cell), plane[index_of(cell)], n);
}

// Each cell's own populations side by side, which no longer shows how they were stored.
kernel void export_populations(POPULATION_PARAMETERS, global const uchar *flags,
                               const Portion portion, global stored *staged) {
    if (get_global_id(0) >= portion.count) return;
    const Populations p = POPULATIONS(step & 1);
    const int3 cell = cell_in(&portion);
    const bool solid = flags[index_of(cell)] == FLAG_SOLID;
    FOR_DIRECTIONS(i) {
        staged[Q * get_global_id(0) + i] = encode(solid ? 0 : load_population(&p, cell, i, 0));
    }
}

kernel void import_populations(POPULATION_PARAMETERS, const Portion portion,
                               global const stored *staged) {
    if (get_global_id(0) >= portion.count) return;
    const Populations p = POPULATIONS(step & 1);
    real f[Q];
    FOR_DIRECTIONS(i) f[i] = decode(staged[Q * get_global_id(0) + i]);
    replace_own(&p, cell_in(&portion), f);
}
