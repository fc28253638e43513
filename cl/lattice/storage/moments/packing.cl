// The places of a cell's moments in memory.
//
// Where a work-item takes one cell, a few planes are interleaved in each array, and move as one
// vector. The cells of a tile's halo then waste less of each memory transaction. The last plane is
// always on its own.
//
// Expects:
//   BITS: the bits of a stored value: 16, 32 or 64
//   INDEX: the integer type of a cell's index
//   PLANES: the number of values stored for each cell
//   PACKED_PLANES: the planes in each array but the last, which has one

#include "lattice/storage/memory.cl"

#define FOR_PACKS(n) UNROLL for (int n = 0; n < PLANE_ARRAYS - 1; n++)
#define FOR_PACKED(k) UNROLL for (int k = 0; k < PACKED_PLANES; k++)

// NVIDIA moves 16-bit vectors faster as words.
#if PACKED_PLANES == 1
typedef words pack_words;
#elif BITS == 16 && PACKED_PLANES == 2
typedef uint pack_words;
#elif BITS == 16 && PACKED_PLANES == 4
typedef uint2 pack_words;
#elif BITS == 16
typedef uint4 pack_words;
#else
typedef PASTE(STORED_TYPE, PACKED_PLANES) pack_words;
#endif
typedef union {
    pack_words whole;
    storeds values[PACKED_PLANES];
} Pack;

// The place of a cell's k-th value in the array that holds it.
INLINE size_t place_in_array(const INDEX at, const int k) {
    return k == PLANES - 1 ? at : (size_t)at * PACKED_PLANES + k % PACKED_PLANES;
}

INLINE global stored *value_at(const Populations *p, const INDEX at, const int k) {
    return p->source[k / PACKED_PLANES] + place_in_array(at, k);
}

// The same for a value that is not known at compile time.
INLINE global stored *any_value_at(const Populations *p, const INDEX at, const int k) {
    return any_plane(p, k / PACKED_PLANES) + place_in_array(at, k);
}

// A cell's values as memory holds them. Unpacking them later lets the loads stay in flight.
typedef struct {
    Pack packs[PLANE_ARRAYS - 1];
    storeds last;
} Packed;

INLINE storeds unpacked(const Packed *bits, const int k) {
    return k == PLANES - 1 ? bits->last : bits->packs[k / PACKED_PLANES].values[k % PACKED_PLANES];
}

INLINE void fetch_state(const Populations *p, const INDEX at, Packed *bits) {
    FOR_PACKS(n) {
        bits->packs[n].whole = *(global const pack_words *)(p->source[n] + place_in_array(at, 0));
    }
    bits->last = load_aligned(p->source[PLANE_ARRAYS - 1] + at);
}

INLINE void store_values(const Grid grid, global stored *const *arrays, const INDEX at,
                         const reals *values) {
    FOR_PACKS(n) {
        Pack pack;
        FOR_PACKED(k) pack.values[k] = encode(values[n * PACKED_PLANES + k]);
        *(global pack_words *)(arrays[n] + place_in_array(at, 0)) = pack.whole;
    }
    store_lanes(grid, arrays[PLANE_ARRAYS - 1], at, 0, 0, encode(values[PLANES - 1]));
}
