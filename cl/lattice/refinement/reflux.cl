// Conserves the fluid or a scalar at an interface. Before each step, both levels record the mass
// that will leave their own cells across it. What they lose together goes back to the coarse cells.
//
// Expects:
//   D: the number of dimensions
//   SUM_GROUP: the work-items of a work-group
//   SCALAR: 1 for a scalar, whose plane of values is corrected too
//   FINE_SAMPLE: the bit of a term's place that says that the fine level has recorded it
//   MOVING_CASES: a `case` that returns the state of each face that moves, by its number
//   mass_along, add_mass: from the storage scheme's `mass.cl`

#include "lattice/model/table.cl"
#include "lattice/storage/memory.cl"

typedef struct {
    int cell[3];
    uint directions;   // a bit for each population that crosses
    uint along_faces;  // a bit for each that meets a face halfway to the overlap
    float factor;      // the cell's volume, which is negative in the overlap
} __attribute__((aligned(8))) CrossingCell;

// A coarse cell, with the range of the sums of its piece and the number of that piece's cells.
typedef struct {
    int cell[3];
    uint first, end, sharing;
} RefluxCell;

INLINE real4 state_of_face(const int face, const real x, const real y, const real z, const real t,
                           global const real *number) {
    switch (face) {
        MOVING_CASES
        default: return 0;
    }
}

// A face that moves along itself takes mass from one link, and gives it to that link's mirror image.
// At an interface the two belong to different levels.
INLINE real mass_along_face(const Grid grid, const uint closed, const int3 cell, const int i,
                            const real t, global const real *number) {
    const int3 c = (int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
    const int3 is_closed = ((int3)closed & (int3)(1, 2, 4)) != 0;
    const int3 across = c & is_closed & (cell + c < 0 | cell + c >= grid_cells(grid));
    const int face = 2 * (across.y ? 1 : across.z ? 2 : 0) + any(across > 0);
    const int3 twice = 2 * cell + c + 1, along = c - across;
    const real4 u = state_of_face(face, twice.x / REAL(2.0), twice.y / REAL(2.0),
                                  D == 3 ? twice.z / REAL(2.0) : 0, t, number);
    return 6 * WEIGHT[i] * (along.x * u.x + along.y * u.y + along.z * u.z);
}

// The fine level adds its second step to its first.
kernel void record_crossings(POPULATION_PARAMETERS, global const CrossingCell *restrict cells,
                             const uint count, global const real *restrict number,
                             const uint closed, const uint is_fine, global real *restrict masses) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const CrossingCell own = cells[get_global_id(0)];
    const real before = is_fine && p.odd ? masses[get_global_id(0)] : 0;
    real sum = mass_along(&p, vload3(0, own.cell), own.directions);
    for (int i = 1; own.along_faces >> i; i++) {
        if (!(own.along_faces >> i & 1)) continue;
        sum += mass_along_face(p.grid, closed, vload3(0, own.cell), i, step + REAL(0.5), number);
    }
    masses[get_global_id(0)] = own.factor * sum + before;
}

// Each work-group adds up the terms between two of the `ends`.
kernel void sum_crossings(global const uint *restrict terms, global const uint *restrict ends,
                          global const real *restrict coarse, global const real *restrict fine,
                          global real *restrict sums) {
    local real parts[SUM_GROUP];
    real sum = 0;
    for (uint n = ends[get_group_id(0)] + get_local_id(0); n < ends[get_group_id(0) + 1]; n += SUM_GROUP) {
        sum += (terms[n] & FINE_SAMPLE ? fine : coarse)[terms[n] & ~FINE_SAMPLE];
    }
    parts[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0) return;
    for (int item = 1; item < SUM_GROUP; item++) sum += parts[item];
    sums[get_group_id(0)] = sum;
}

#if SCALAR
#define VALUE_PARAMETER , global real *restrict values
#else
#define VALUE_PARAMETER
#endif

kernel void reflux(POPULATION_PARAMETERS, global const RefluxCell *restrict cells, const uint count,
                   global const real *restrict sums VALUE_PARAMETER) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const RefluxCell own = cells[get_global_id(0)];
    const int3 cell = vload3(0, own.cell);
    real lost = 0;
    for (uint n = own.first; n < own.end; n++) lost += sums[n];
    add_mass(&p, cell, step, lost / own.sharing);
#if SCALAR
    values[index_of(p.grid, cell)] += lost / own.sharing;
#endif
}
