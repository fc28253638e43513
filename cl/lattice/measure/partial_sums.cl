// The partial sums of a total over the grid, with a work-item for each term.
//
// Each cell of the chunk starts a sum that runs along x up to the next one. No block is cut within
// such a sum, so its bits do not depend on how the grid is split.
//
// Expects:
//   FLAG_SOLID: the flag of a solid cell
//   FLAG_OVERLAP: the bit that marks the overlap with another level, or 0 if there is one level
//   FLAG_COVERED: the bit that marks a cell which a body that moves has covered
//   SUM_GROUP: the work-items of a work-group, which holds whole sums

#include "lattice/geometry/chunk.cl"
#include "lattice/geometry/grid.cl"

// Returns false for a work-item that has no term. Only the level's own fluid has one.
INLINE bool find_any_term(const Grid grid, global const uchar *flags, const CellChunk *chunk,
                          int3 *cell) {
    const uint sum = (uint)get_global_id(0) / chunk->stride[0];
    *cell = nth_cell_in(chunk, sum) + (int3)((uint)get_global_id(0) % chunk->stride[0], 0, 0);
    return sum < chunk->count && cell->x < grid.nx &&
           !(flags[index_of(grid, *cell)] & (FLAG_SOLID | FLAG_OVERLAP));
}

// The same without the cells that a body which moves has covered.
INLINE bool find_term(const Grid grid, global const uchar *flags, const CellChunk *chunk,
                      int3 *cell) {
    return find_any_term(grid, flags, chunk, cell) && !(flags[index_of(grid, *cell)] & FLAG_COVERED);
}

// Every work-item must call this. `terms` has room for one from each.
INLINE void add_terms(local real4 *terms, const real4 own, const CellChunk chunk,
                      global real4 *staged) {
    terms[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint length = chunk.stride[0], first = get_local_id(0) * length;
    const size_t n = get_group_id(0) * (SUM_GROUP / length) + get_local_id(0);
    if (first >= SUM_GROUP || n >= chunk.count) return;
    real4 sum = 0;
    for (uint k = 0; k < length; k++) sum += terms[first + k];
    staged[n] = sum;
}
