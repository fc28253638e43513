// Between populations and fields, a work-item for each cell, in lattice units.
// Moments travel as (ux, uy, uz, density - 1), and are zero in solids.

// Evenly spaced cells, numbered with x fastest. A launch takes `count` of them from `first` on.
typedef struct {
    ulong first;
    uint count;
    uint start[3];
    uint size[3];
    uint stride[3];
} Portion;

INLINE int3 cell_in(const Portion *portion) {
    const ulong n = portion->first + get_global_id(0), row = n / portion->size[0];
    const uint3 steps =
        (uint3)(n % portion->size[0], row % portion->size[1], row / portion->size[1]);
    return convert_int3(vload3(0, portion->start) + steps * vload3(0, portion->stride));
}

INLINE bool is_solid(global const uchar *flags, const int3 cell) {
    return flags[row_start(cell.y, cell.z) + cell.x] == FLAG_SOLID;
}

INLINE real4 moments_at(const Populations *p, global const uchar *flags, const int3 cell) {
    if (is_solid(flags, cell)) return 0;
    real f[Q];
    load_own(p, cell, f);
    const Moments m = moments_of(f);
    return (real4)(m.u[0], m.u[1], D == 3 ? m.u[2] : 0, m.excess);
}

// Stores as the last step would have, so the host binds the memory the other way round.
kernel void set_equilibrium(POPULATION_PARAMETERS, const Portion portion,
                            global const real4 *fields) {
    if (get_global_id(0) >= portion.count) return;
    const Populations p = POPULATIONS(!(step & 1));
    const real4 given = fields[get_global_id(0)];
    const Moments m = {given.w, {given.x, given.y, given.z}};
    real f[Q];
    equilibrium(&m, f);
    store_outgoing(&p, cell_in(&portion), f);
}

kernel void sample_moments(POPULATION_PARAMETERS, global const uchar *flags, const Portion portion,
                           global real4 *fields) {
    if (get_global_id(0) >= portion.count) return;
    const Populations p = POPULATIONS(step & 1);
    fields[get_global_id(0)] = moments_at(&p, flags, cell_in(&portion));
}

kernel void gather_moments(POPULATION_PARAMETERS, global const uchar *flags,
                           global const uint *cells, const uint count, global real4 *fields) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    fields[get_global_id(0)] = moments_at(&p, flags, convert_int3(vload3(get_global_id(0), cells)));
}

// The derivative of the moments along an axis, to second order where the fluid is wide enough:
// central if there is fluid on both sides, and otherwise from the side that has it.
INLINE real4 derivative(const Populations *p, global const uchar *flags, const uint periodic,
                        const int3 cell, const int axis) {
    const int3 size = (int3)(NX, NY, NZ), unit = (int3)(axis == 0, axis == 1, axis == 2);
    real4 line[5];
    bool fluid[5];
    for (int n = 0; n < 5; n++) {
        const int3 beyond = cell + (n - 2) * unit, wrapped = (beyond + 2 * size) % size;
        fluid[n] = (periodic >> axis & 1 || all(beyond == wrapped)) && !is_solid(flags, wrapped);
        line[n] = moments_at(p, flags, wrapped);
    }
    if (fluid[1] && fluid[3]) return (line[3] - line[1]) / 2;
    if (fluid[3]) return fluid[4] ? (4 * line[3] - 3 * line[2] - line[4]) / 2 : line[3] - line[2];
    if (fluid[1]) return fluid[0] ? (3 * line[2] - 4 * line[1] + line[0]) / 2 : line[2] - line[1];
    return 0;
}

kernel void sample_vorticity(POPULATION_PARAMETERS, global const uchar *flags,
                             const Portion portion, global real4 *fields, const uint periodic) {
    if (get_global_id(0) >= portion.count) return;
    const Populations p = POPULATIONS(step & 1);
    const int3 cell = cell_in(&portion);
    real4 along[3] = {(real4)0, (real4)0, (real4)0};
    for (int axis = 0; axis < D && !is_solid(flags, cell); axis++) {
        along[axis] = derivative(&p, flags, periodic, cell, axis);
    }
    fields[get_global_id(0)] =
        (real4)(along[1].z - along[2].y, along[2].x - along[0].z, along[0].y - along[1].x, 0);
}
