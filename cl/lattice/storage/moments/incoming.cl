// Where a boundary puts a population that enters a cell, if moments are stored.
//
// Expects:
//   INDEX: the integer type of a cell's index

#include "lattice/storage/moments/access.cl"
#include "lattice/storage/moments/face_buffer.cl"

// Moments have no place for a single population. A link of a listed cell has a `slot` in the link
// buffer, and any other link crosses a face and uses the face buffer.
INLINE void store_incoming(const Populations *p, const int3 cell, const int i, const real value,
                           const uint slot, global real *link_buffer, const uint closed) {
    if (slot != UINT_MAX) {
        link_buffer[slot] = decode(encode(value));
        return;
    }
    int axis;
    const int3 c = (int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
    const INDEX at = origin_of(p->grid, closed, cell - c, &axis);
    *any_value_at(p, at, shell_plane(i, axis)) = encode(value);
}
