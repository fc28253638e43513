// Adds synthetic turbulence to the links of an inlet, with a work-item for each.
//
// Expects:
//   D: the number of dimensions
//   INLET_STATE: the inlet's velocity and one more value, as formulas

#include "lattice/boundary/link.cl"
#include "lattice/model/table.cl"

// A whole turn of a phase is 2^32, so phases wrap around exactly however long the run is.
typedef struct {
    uint per_half_cell[3];
    uint per_half_step;
    uint phase;
    float amplitude[3];  // as a share of the local speed
} InletMode;

kernel void add_inlet_turbulence(global const Link *restrict links, const uint start,
                                 const uint stop, global LinkPopulations *restrict populations,
                                 global const InletMode *restrict modes, const uint count,
                                 global const real *restrict number, const ulong step) {
    const size_t n = start + get_global_id(0);
    if (n >= stop) return;
    const Link link = links[n];
    const int3 c = velocity_of(link.direction), halves = 2 * cell_of(&link) + 1 - c;
    float3 fluctuation = 0;
    for (uint k = 0; k < count; k++) {
        const InletMode mode = modes[k];
        const uint3 parts = vload3(0, mode.per_half_cell) * as_uint3(halves);
        const uint phase =
            parts.x + parts.y + parts.z + mode.per_half_step * (2 * (uint)step + 1) + mode.phase;
        fluctuation += vload3(0, mode.amplitude) * cospi(as_int(phase) * 0x1p-31f);
    }
    const real x = halves.x * REAL(0.5), y = halves.y * REAL(0.5);
    const real z = D == 3 ? halves.z * REAL(0.5) : 0, t = step + REAL(0.5);
    const real speed = length(INLET_STATE.xyz);
    populations[n].incoming +=
        6 * WEIGHT[link.direction] * speed * dot(convert_float3(c), fluctuation);
}
