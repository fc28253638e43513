// Each photon's partial path lengths in some materials, and its number of scatterings. The sums are
// integers, so it does not matter how a path was divided among loops and launches.
//
// Expects:
//   PATHS: whether they are recorded

#include "device/atomic.cl"
#include "photon/vector.cl"

#define PATH_PARAMETERS                                                            \
    global ulong *restrict path_sums, global const uint *restrict path_columns, \
        const uint path_width, const float path_one

// A photon's row has its scatterings, and then a length for each chosen material.
typedef struct {
    global ulong *rows;
    global const uint *columns;  // by the material's first table, or 0 if it is not chosen
    uint width;
    float one;  // the fixed-point value of a metre
} PathLengths;

INLINE ulong in_path_units(const PathLengths *paths, const float length) {
    return PATHS ? (ulong)(length * paths->one) : 0;
}

INLINE void add_path(const PathLengths *paths, const uint photon, const int material,
                     const ulong length) {
    if (!PATHS || !length) return;
    const uint column = paths->columns[material];
    if (column) atomic_add_64(paths->rows + ((size_t)photon * paths->width + column), length);
}

INLINE void add_scatterings(const PathLengths *paths, const uint photon, const uint count) {
    if (PATHS && count) atomic_add_64(paths->rows + (size_t)photon * paths->width, count);
}
