// Conserves the fluid or a scalar at an interface. Before each step, both levels record the mass
// that will leave their own cells across it. What they lose together goes back to the coarse cells.
//
// Expects:
//   Q: the number of directions
//   SUM_GROUP: the work-items of a work-group
//   SCALAR: 1 for a scalar, whose plane of values is corrected too
//   FINE_SAMPLE: the bit of a term's place that says that the fine level has recorded it
//   load_own, amend_own: from the storage scheme's `access.cl`

#include "lattice/storage/memory.cl"

typedef struct {
    int cell[3];
    uint directions;  // a bit for each population that crosses
    float factor;     // the cell's volume, which is negative in the overlap
} CrossingCell;

// A coarse cell, with the range of the sums of its piece and the number of that piece's cells.
typedef struct {
    int cell[3];
    uint first, end, sharing;
} RefluxCell;

// The fine level adds its second step to its first.
kernel void record_crossings(POPULATION_PARAMETERS, global const CrossingCell *restrict cells,
                             const uint count, const uint is_fine, global real *restrict masses) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const CrossingCell own = cells[get_global_id(0)];
    real f[Q], sum = 0;
    load_own(&p, vload3(0, own.cell), f);
    FOR_DIRECTIONS(i) sum += own.directions >> i & 1 ? f[i] : 0;
    masses[get_global_id(0)] = own.factor * sum + (is_fine && p.odd ? masses[get_global_id(0)] : 0);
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
    real lost = 0, f[Q];
    for (uint n = own.first; n < own.end; n++) lost += sums[n];
    load_own(&p, cell, f);
    FOR_DIRECTIONS(i) f[i] = fma(WEIGHT[i], lost / own.sharing, f[i]);
    amend_own(&p, cell, step, f);
#if SCALAR
    values[index_of(p.grid, cell)] += lost / own.sharing;
#endif
}
