// A sponge layer, which relaxes the density and the velocity of its cells toward a given state, as
// in Xu and Sagaut, J. Comput. Phys. 245, 14 (2013). It has a work-item for each cell, and runs
// after that cell's collision and before the flip.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   FLAG_SOLID: the flag of a solid cell
//   load_own, amend_own: from the storage scheme's `access.cl`
//   TARGET_STATE: the velocity and the excess density, as formulas

#include "lattice/model/hermite.cl"
#include "lattice/model/table.cl"
#include "lattice/storage/memory.cl"

typedef struct {
    int first[3], size[3];  // the cells of the launch
    int axis;
    float start;   // the coordinate along that axis at which the layer starts
    float length;  // from there to the face, which is negative for a lower face
    float rate;    // at the face
} SpongeLayer;

kernel void relax_in_sponge(POPULATION_PARAMETERS, const SpongeLayer layer,
                            global const uchar *restrict flags,
                            global const real *restrict number) {
    const int3 item = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    if (any(item >= vload3(0, layer.size))) return;
    const int3 cell = vload3(0, layer.first) + item;
    const real x = cell.x + REAL(0.5), y = cell.y + REAL(0.5), z = D == 3 ? cell.z + REAL(0.5) : 0;
    const real along = layer.axis == 0 ? x : layer.axis == 1 ? y : z;
    const real depth = (along - layer.start) / layer.length;
    if (depth <= 0 || flags[index_of(GRID, cell)] == FLAG_SOLID) return;

    const Populations p = POPULATIONS((step + 1) & 1);
    const real t = step + 1, rate = layer.rate * depth * depth;
    real f[Q], before[Q], after[Q];
    load_own(&p, cell, f);
    const Moments m = moments_of(f);
    const real4 now = (real4)(m.u[0], m.u[1], m.u[2], m.excess);
    const real4 next = now + rate * (TARGET_STATE - now);
    const Moments relaxed = {next.w, {next.x, next.y, next.z}};
    // With the third-order terms, stored populations change as stored moments do.
    const Stress stress = stress_from(second_moments(f), &m);
    rebuild_regularized(&m, &stress, before);
    rebuild_regularized(&relaxed, &stress, after);
    FOR_DIRECTIONS(i) f[i] += after[i] - before[i];
    amend_own(&p, cell, step, f);
}
