// The links of plain faces, along which a population comes back with at most a constant added, with a
// work-item for each cell that such populations leave. Where moments are stored, that rebuilds the cell once for all its
// links, and reads neither them nor their weights.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   load_own: from the storage scheme's `access.cl`
//   store_incoming: from the storage scheme's `incoming.cl`

#include "lattice/storage/memory.cl"

typedef struct {
    int cell[3];
    // A bit for each direction that leaves, and above those the axis of a specular reflection, or D
    // for bounce-back.
    uint directions;
    uint first;  // where the constants of those directions start, unless all are zero
} ReflectingCell;

#define MIRROR_SHIFT 30

INLINE int direction_of(const int3 c) {
    int found = 0;
    FOR_DIRECTIONS(i) {
        found += VELOCITY[i][0] == c.x && VELOCITY[i][1] == c.y && VELOCITY[i][2] == c.z ? i : 0;
    }
    return found;
}

INLINE void reflect_cell(const Populations *p, const ReflectingCell *own, const int mirror,
                         global const real *constants, const uint closed) {
    const int3 cell = (int3)(own->cell[0], own->cell[1], own->cell[2]);
    const int3 flips = (int3)(mirror == 0 || mirror == D, mirror == 1 || mirror == D, mirror >= 2);
    real f[Q];
    load_own(p, cell, f);
    FOR_DIRECTIONS(j) {
        const int3 c = (int3)(VELOCITY[j][0], VELOCITY[j][1], VELOCITY[j][2]), across = c * flips;
        if ((across.x | across.y | across.z) == 0 || !(own->directions >> j & 1)) continue;
        const uint entry = own->first + popcount(own->directions & ((1u << j) - 1));
        const real incoming = f[j] + (own->first == UINT_MAX ? 0 : constants[entry]);
        store_incoming(p, cell + c - across, direction_of(c - 2 * across), incoming, UINT_MAX, 0, closed);
    }
}

kernel void reflect_at_faces(POPULATION_PARAMETERS, global const ReflectingCell *restrict cells,
                             const uint count, global const real *restrict constants,
                             const uint closed) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const ReflectingCell own = cells[get_global_id(0)];
    UNROLL for (int mirror = 0; mirror <= D; mirror++) {
        if (own.directions >> MIRROR_SHIFT == mirror) reflect_cell(&p, &own, mirror, constants, closed);
    }
}
