// The index of a cell in a plane of memory, and its neighbours.
//
// A grid is split across its last axis into blocks of whole layers. Cells keep the coordinates that
// they have in the whole grid. Every axis wraps around, except that a block of a split grid has
// ghost layers along the last axis, which hold copies of its neighbours' cells.
//
// Expects:
//   D: the number of dimensions
//   INDEX: the integer type of a cell's index
//   REACH: the number of ghost layers that may be filled

#include "lattice/model/moments.cl"

typedef struct {
    int nx, ny, nz;
    int pitch;       // the length of a row, padded to whole vectors
    int first, end;  // the block's own layers
    int ghosts;      // the ghost layers on each side
} Grid;

// The layers of one launch: `length` layers from every `stride`-th on, between `from` and `to`.
typedef struct {
    int from, to, stride, length;
} Layers;

#define LAST (D - 1)
#define UP ((int3)(0, D == 2, D == 3))

INLINE int layer_of(const int3 cell) { return D == 3 ? cell.z : cell.y; }

INLINE bool is_own(const Grid grid, const int3 cell) {
    return layer_of(cell) >= grid.first && layer_of(cell) < grid.end;
}

INLINE int wrap(const int coordinate, const int shift, const int size) {
    if (shift < 0) return coordinate == 0 ? size - 1 : coordinate - 1;
    if (shift > 0) return coordinate == size - 1 ? 0 : coordinate + 1;
    return coordinate;
}

INLINE INDEX index_of(const Grid grid, const int3 cell) {
    const int layer = layer_of(cell) - (grid.first - grid.ghosts);
    return (D == 3 ? (INDEX)layer * grid.ny + cell.y : (INDEX)layer) * grid.pitch + cell.x;
}

// Finds the cell of a work-item in a launch over the whole block. Returns false if it has none.
INLINE bool find_cell(const Grid grid, int3 *cell) {
    *cell = (int3)(get_global_id(0), get_global_id(1), get_global_id(2)) + grid.first * UP;
    return cell->x < grid.nx && cell->y < (D == 3 ? grid.ny : grid.end);
}

INLINE int3 neighbour(const Grid grid, const int3 cell, const int3 by) {
    const int3 wrapped = (int3)(wrap(cell.x, by.x, grid.nx), wrap(cell.y, by.y, grid.ny),
                                wrap(cell.z, by.z, grid.nz));
    return grid.ghosts ? select(wrapped, cell + by, -UP) : wrapped;
}

// The periodic image of a cell that lies in the block or in its ghost layers.
INLINE int3 near_image(const Grid grid, const int3 cell) {
    const int size = D == 3 ? grid.nz : grid.ny, layer = layer_of(cell);
    const int turns = (layer < grid.first - REACH) - (layer >= grid.end + REACH);
    return cell + turns * size * UP;
}

INLINE INDEX row_along(const Grid grid, const int3 cell, const int i, const int steps) {
    const int3 by = (int3)(0, steps * VELOCITY[i][1], steps * VELOCITY[i][2]);
    return index_of(grid, neighbour(grid, (int3)(0, cell.y, cell.z), by));
}
