// The face buffer: a shell of places just beyond the non-periodic faces of a grid of moments. Each
// place holds, in its first planes, the populations that a boundary sends in from there. The cells
// at a face can therefore stay in the bulk.
//
// In each plane the places follow the cells: first those beyond x, then beyond y, then beyond the
// last axis. A place that is beyond several faces belongs to the first of them.
//
// Expects:
//   D: the number of dimensions
//   LANES: the cells that one work-item takes
//   BULK_LANES: the cells that one work-item of the bulk takes
//   INDEX: the integer type of a cell's index

#include "lattice/storage/vectors.cl"

#define NO_AXIS (-1)

// The plane that holds population i where it enters across `axis`.
INLINE int shell_plane(const int i, const int axis) {
    uint alike = 0;
    FOR_AXES(k) {
        uint rising = 0, falling = 0;
        FOR_DIRECTIONS(j) rising |= (uint)(VELOCITY[j][k] > 0) << j;
        FOR_DIRECTIONS(j) falling |= (uint)(VELOCITY[j][k] < 0) << j;
        if (k == axis) alike = rising >> i & 1 ? rising : falling;
    }
    return popcount(alike & ((1u << i) - 1));
}

// Returns the index at which the populations from a place in or next to the grid are stored, and
// sets `axis` to the axis beyond which the place lies. `closed` has a bit for each axis that is not
// periodic.
INLINE INDEX origin_of(const Grid grid, const uint closed, int3 place, int *axis) {
    const int3 is_closed = ((int3)closed & (int3)(1, 2, 4)) != 0;
    // The ghosts of a block that starts near the face may be a vector that starts beyond it.
    const int3 below = place < (int3)(1 - LANES, 0, 0), above = place >= grid_cells(grid);
    const int3 beyond = is_closed & (below | above), wraps = ~is_closed & (block_ghosts(grid) == 0);
    const int3 period = (int3)(row_end(grid), grid.ny, grid.nz) & wraps;
    place += (period & below) - (period & above);
    *axis = beyond.x ? 0 : beyond.y ? 1 : D == 3 && beyond.z ? 2 : NO_AXIS;
    if (*axis == NO_AXIS) return index_of(grid, place);

    const int3 stored = place - first_stored_cell(grid);
    const INDEX layers = grid.end - grid.first + 2, layer = layer_of(place) - grid.first + 1;
    const int rows = grid.rows, row = D == 3 ? stored.y : 0, halo = D - 2;
    INDEX at = (INDEX)(grid.end - grid.first + 2 * grid.ghosts) * rows * grid.pitch;
    if (*axis == 0) {
        at += ((2 * layer + (place.x > 0)) * (rows + 2 * halo) + row + halo) * BULK_LANES;
        return at + (LANES == 1 && place.x < 0 ? BULK_LANES - 1 : 0);
    }
    at += 2 * layers * (rows + 2 * halo) * BULK_LANES + stored.x;
    if (*axis < LAST) return at + (2 * layer + (place.y > 0)) * grid.pitch;
    return at + (2 * layers * halo + (INDEX)(layer_of(place) > 0) * rows + row) * grid.pitch;
}
