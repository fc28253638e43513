// What a wall model says of a scalar, with a work-item for each element of a wall: its value at the
// sample, and the difference from there to the wall for each unit of its flux.

#include "lattice/boundary/wall_element.cl"
#include "lattice/geometry/grid.cl"

kernel void sample_wall_resistance(GRID_PARAMETERS, global const WallElement *restrict elements,
                                   const uint count, global const WallState *restrict states,
                                   const float diffusivity, global const real *restrict values,
                                   global float2 *restrict found) {
    if (get_global_id(0) >= count) return;
    const WallElement e = elements[get_global_id(0)];
    const WallState state = states[get_global_id(0)];
    const float resistance = state.share == 0 ? 0 : wall_resistance(&e, &state, diffusivity);
    found[get_global_id(0)] = (float2)(values[index_of(GRID, vload3(0, e.sample))], resistance);
}
