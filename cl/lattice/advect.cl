// The links' part of a scalar's ADVECTIVE form (scalar.cl), a work-item for each.
//
// The sweep takes each population to have been made in the velocity of the cell behind. One that
// comes from a boundary was made of others, so its share of that velocity is put right here.

kernel void advect_links(const Grid grid, global const Link *restrict links, const uint count,
                         global Traffic *restrict traffic, global const Weights *restrict all,
                         global const real *restrict values PUBLISHED_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const Link link = links[get_global_id(0)];
    const Weights weights = all[get_global_id(0)];
    const int i = link.direction, k = (i - 1) / 2;
    global real *const planes[D + 3] = PUBLISHED;
    global const real *u = k == 0 ? planes[0] : k == 1 ? planes[1] : planes[2];
    const int3 cell = cell_of(&link);
    const real behind = u[index_of(grid, neighbour(grid, cell, -velocity_of(i)))];
    const real other = u[index_of(grid, neighbour(grid, cell, offset_of(&link)))];
    const real lacking = VELOCITY[i][k] * fma(weights.sent, u[index_of(grid, cell)], behind) -
                         VELOCITY[link.other][k] * weights.other * other;
    traffic[get_global_id(0)].arriving += lacking / 2 * values[index_of(grid, cell)];
}
