// A chunk of a region of evenly spaced cells, which are numbered with x fastest. A launch takes
// `count` cells from `first` on, with a work-item for each, and stages four reals for each.

#include "lattice/model/lanes.cl"

typedef struct {
    ulong first;
    uint count;
    uint start[3];
    uint size[3];
    uint stride[3];
} CellChunk;

#define CHUNK_PARAMETERS const CellChunk chunk, global real4 *restrict staged

INLINE int3 nth_cell_in(const CellChunk *chunk, const size_t item) {
    const ulong n = chunk->first + item, row = n / chunk->size[0];
    const uint3 steps =
        (uint3)(n % chunk->size[0], row % chunk->size[1], row / chunk->size[1]);
    return convert_int3(vload3(0, chunk->start) + steps * vload3(0, chunk->stride));
}

INLINE int3 cell_in(const CellChunk *chunk) { return nth_cell_in(chunk, get_global_id(0)); }
