// The velocity gradient by finite differences, on which the derived fields build.
//
// Expects:
//   D: the number of dimensions

#include "lattice/geometry/chunk.cl"
#include "lattice/step/view.cl"

// The derivative of the moments along an axis: central if there is fluid on both sides, and
// otherwise one-sided. Its order is four, two or one, as the width of the fluid allows.
INLINE real4 derivative(const View *view, const int3 cell, const int axis) {
    const Grid grid = view->populations.grid;
    const int3 size = grid_cells(grid);
    const int3 unit = (int3)(axis == 0, axis == 1, axis == 2);
    real4 line[5];
    bool fluid[5];
    for (int n = 0; n < 5; n++) {
        const int3 beyond = cell + (n - 2) * unit, wrapped = (beyond + 2 * size) % size;
        const bool exists = view->periodic >> axis & 1 || all(beyond == wrapped);
        const int3 near = near_image(grid, wrapped);
        fluid[n] = exists && !is_solid(view, near);
        line[n] = moments_at(view, near);
    }
    const real4 across = line[3] - line[1];
    if (fluid[1] && fluid[3]) {
        return fluid[0] && fluid[4] ? (8 * across - (line[4] - line[0])) / 12 : across / 2;
    }
    if (fluid[3]) return fluid[4] ? (4 * line[3] - 3 * line[2] - line[4]) / 2 : line[3] - line[2];
    if (fluid[1]) return fluid[0] ? (3 * line[2] - 4 * line[1] + line[0]) / 2 : line[2] - line[1];
    return 0;
}

// Sets `by[k]` to the derivative along axis k, which is zero in a solid cell.
INLINE void gradient_at(const View *view, const int3 cell, real4 *by) {
    by[0] = by[1] = by[2] = 0;
    for (int axis = 0; axis < D && !is_solid(view, cell); axis++) {
        by[axis] = derivative(view, cell, axis);
    }
}
