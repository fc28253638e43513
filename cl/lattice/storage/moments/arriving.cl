// The populations that stream into a cell in the next sweep, if moments are stored.
//
// Expects:
//   Q: the number of directions
//   INDEX: the integer type of a cell's index

#include "lattice/storage/arrivals.cl"
#include "lattice/storage/moments/access.cl"
#include "lattice/storage/moments/face_buffer.cl"

INLINE uint2 cuts_of(const int3 cell, ARRIVAL_PARAMETERS) {
    uint low = 0, high = listed_count;
    while (low < high) {
        const uint middle = (low + high) / 2;
        const int3 way = convert_int3(vload3(middle, listed)) - cell;
        const int order = way.z ? way.z : way.y ? way.y : way.x;
        if (order == 0) return cuts[middle];
        if (order < 0) low = middle + 1;
        else high = middle;
    }
    return 0;
}

INLINE void load_arriving(const Populations *p, const int3 cell, ARRIVAL_PARAMETERS, real *f) {
    const uint2 cut = cuts_of(cell, ARRIVALS);
    FOR_DIRECTIONS(i) {
        const int3 back = -(int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
        int axis;
        const INDEX beyond = origin_of(p->grid, closed, cell + back, &axis);
        if (cut.x >> i & 1) {
            f[i] = link_buffer[cut.y + popcount(cut.x & ((1u << i) - 1))];
        } else if (axis != NO_AXIS) {
            f[i] = decode(*any_value_at(p, beyond, shell_plane(i, axis)));
        } else {
            real upstream[Q];
            load_own(p, neighbour(p->grid, cell, back), upstream);
            f[i] = upstream[i];
        }
    }
}
