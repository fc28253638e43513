// The index of a cell in a plane of memory, and its neighbours.
//
// A grid is split into blocks, which are boxes. Cells keep the coordinates that they have in the
// whole grid. An axis wraps around, unless the block is cut across it. The block then has ghost
// layers at both ends, which hold copies of its neighbours' cells.
//
// A dense block stores its cells row by row. A sparse one stores only some tiles, and a table gives
// the slot of each. All other tiles share slot 0, whose cells are solid.
//
// Expects:
//   D: the number of dimensions
//   INDEX: the integer type of a cell's index
//   REACH: the number of ghost layers that may be filled
//   KNOWN_GRID: `grid`, or its value
//   SPARSE_GRID: 1 if the block is sparse
//   SPARSE_TILE: the cells of a tile along each axis

#include "lattice/model/moments.cl"

typedef struct {
    int nx, ny, nz;
    int pitch;       // the length of a stored row, padded to whole vectors
    int first, end;  // the block's own layers across the last axis
    int ghosts;      // the ghost layers on each side of those
    int rows;        // the stored rows of a layer
    int low[2], high[2], margin[2];  // `first`, `end` and `ghosts` along the axes before the last
    ulong tiles;                     // the address of the table, which only `GRID` has
} Grid;

#define LAST (D - 1)
#define UP ((int3)(0, D == 2, D == 3))

// These are a kernel's parameters, and the `Grid` that they make.
#if SPARSE_GRID
#define GRID_PARAMETERS const Grid grid, global const uint *restrict tile_table
#define GRID with_tile_table(KNOWN_GRID, tile_table)

INLINE Grid with_tile_table(Grid grid, global const uint *table) {
    grid.tiles = (size_t)table;
    return grid;
}
#else
#define GRID_PARAMETERS const Grid grid
#define GRID KNOWN_GRID
#endif

INLINE int layer_of(const int3 cell) { return D == 3 ? cell.z : cell.y; }

INLINE int3 grid_cells(const Grid grid) { return (int3)(grid.nx, grid.ny, grid.nz); }

INLINE int3 block_min(const Grid grid) {
    return D == 3 ? (int3)(grid.low[0], grid.low[1], grid.first)
                  : (int3)(grid.low[0], grid.first, 0);
}

INLINE int3 block_max(const Grid grid) {
    return D == 3 ? (int3)(grid.high[0], grid.high[1], grid.end) : (int3)(grid.high[0], grid.end, 1);
}

INLINE int3 block_ghosts(const Grid grid) {
    return D == 3 ? (int3)(grid.margin[0], grid.margin[1], grid.ghosts)
                  : (int3)(grid.margin[0], grid.ghosts, 0);
}

INLINE int3 first_stored_cell(const Grid grid) { return block_min(grid) - block_ghosts(grid); }

INLINE bool is_own(const Grid grid, const int3 cell) {
    return all(cell >= block_min(grid) && cell < block_max(grid));
}

INLINE int wrap(const int coordinate, const int shift, const int size) {
    if (shift < 0) return coordinate == 0 ? size - 1 : coordinate - 1;
    if (shift > 0) return coordinate == size - 1 ? 0 : coordinate + 1;
    return coordinate;
}

#if SPARSE_GRID
#define SPARSE_TILE_ROWS (SPARSE_TILE.y * SPARSE_TILE.z)
#define SPARSE_TILE_CELLS (SPARSE_TILE.x * SPARSE_TILE_ROWS)

INLINE uint3 stored_tiles(const Grid grid) {
    const int3 cells = block_max(grid) - block_min(grid) + 2 * block_ghosts(grid);
    return ((uint3)(grid.pitch, as_uint2(cells.yz)) + SPARSE_TILE - 1) / SPARSE_TILE;
}

// The cell's row in a form that `index_in_row` takes: where its tiles start in the table, and which
// of their rows it is.
INLINE INDEX row_of_cell(const Grid grid, const int3 cell) {
    const uint3 stored = as_uint3(cell - first_stored_cell(grid)), count = stored_tiles(grid);
    const uint3 tile = stored / SPARSE_TILE, within = stored % SPARSE_TILE;
    return (INDEX)(tile.z * count.y + tile.y) * count.x * SPARSE_TILE_ROWS +
           (within.z * SPARSE_TILE.y + within.y);
}

INLINE INDEX index_in_row(const Grid grid, const INDEX row, const int x) {
    const uint stored = x - first_stored_cell(grid).x;
    const INDEX slot =
        ((global const uint *)grid.tiles)[row / SPARSE_TILE_ROWS + stored / SPARSE_TILE.x];
    return slot * SPARSE_TILE_CELLS + row % SPARSE_TILE_ROWS * SPARSE_TILE.x +
           stored % SPARSE_TILE.x;
}

// The n-th cell of the tiles whose first cells are listed.
INLINE int3 cell_among_tiles(global const int *corners, const size_t n) {
    const uint within = n % SPARSE_TILE_CELLS, row = within / SPARSE_TILE.x;
    return vload3(n / SPARSE_TILE_CELLS, corners) +
           as_int3((uint3)(within % SPARSE_TILE.x, row % SPARSE_TILE.y, row / SPARSE_TILE.y));
}
#else
// The index that the row's cell at x = 0 would have.
INLINE INDEX row_of_cell(const Grid grid, const int3 cell) {
    const int3 first = first_stored_cell(grid);
    const int y = cell.y - first.y, z = cell.z - first.z;
    return (D == 3 ? (INDEX)z * grid.rows + y : (INDEX)y) * grid.pitch - first.x;
}

INLINE INDEX index_in_row(const Grid grid, const INDEX row, const int x) { return row + x; }
#endif

INLINE INDEX index_of(const Grid grid, const int3 cell) {
    return index_in_row(grid, row_of_cell(grid, cell), cell.x);
}

// Finds the cell of a work-item in a launch over the whole block. Returns false if it has none.
INLINE bool find_cell(const Grid grid, int3 *cell) {
#if SPARSE_GRID
    // The first cell of each stored tile follows the table.
    const uint3 count = stored_tiles(grid);
    global const int *corners = (global const int *)grid.tiles + count.x * count.y * count.z;
    *cell = cell_among_tiles(corners, get_global_id(0));
#else
    *cell = (int3)(get_global_id(0), get_global_id(1), get_global_id(2)) + block_min(grid);
#endif
    return is_own(grid, *cell);
}

INLINE int3 neighbour(const Grid grid, const int3 cell, const int3 by) {
    const int3 ghosts = block_ghosts(grid);
    return (int3)(ghosts.x ? cell.x + by.x : wrap(cell.x, by.x, grid.nx),
                  ghosts.y ? cell.y + by.y : wrap(cell.y, by.y, grid.ny),
                  ghosts.z ? cell.z + by.z : wrap(cell.z, by.z, grid.nz));
}

// The periodic image of a cell that lies in the block or in its ghost layers.
INLINE int3 near_image(const Grid grid, const int3 cell) {
    const int3 below = cell < block_min(grid) - REACH, above = cell >= block_max(grid) + REACH;
    return cell + (grid_cells(grid) & below) - (grid_cells(grid) & above);
}

INLINE INDEX row_along(const Grid grid, const int3 cell, const int i, const int steps) {
    const int3 by = (int3)(0, steps * VELOCITY[i][1], steps * VELOCITY[i][2]);
    return row_of_cell(grid, neighbour(grid, cell, by));
}
