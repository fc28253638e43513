// Advances the Windkessels and the common pressure after each step of the coarsest level, with one
// work-item.
//
// Only differences of pressure move an incompressible fluid. The lattice therefore gets each
// opening's pressure less a common one, which follows their mean so that the density stays near 1.
// That mean is free to yield a little to sound, which then dies away.
//
// Expects:
//   PRESSURE_CASES: a `case` that sets `given` to each opening's prescribed pressure

#include "lattice/boundary/outlet.cl"
#include "lattice/model/table.cl"

// The share of the mean's error that one step removes.
#define GAIN 0.25f

// Knuth's two-sum keeps a change that is far below the last digit of the first part.
INLINE void add_compensated(global float *parts, const float change) {
    const float added = change + parts[1], sum = parts[0] + added, taken = sum - parts[0];
    parts[1] = (parts[0] - (sum - taken)) + (added - taken);
    parts[0] = sum;
}

// `centres` has a point of each opening. The mean outflow follows at `rate`, which is zero if a face
// fixes the pressure.
kernel void advance_outlets(global Outlet *outlets, global const Circuit *restrict circuits,
                            global const real4 *restrict centres, const uint count,
                            global const real *restrict number, const ulong steps, const float rate) {
    if (get_global_id(0) > 0) return;
    float weight = 0, pressure = 0, yielding = 0, outflow = 0;
    for (uint n = 0; n < count; n++) {
        global Outlet *own = outlets + 1 + n;
        const Circuit circuit = circuits[n];
        const real x = centres[n].x, y = centres[n].y, z = centres[n].z, t = steps - REAL(0.5);
        real given = 0;
        switch (n) { PRESSURE_CASES }
        const float lack = fma(circuit.distal, own->outflow, -circuit.initial) - own->pressure[0];
        add_compensated(own->pressure, circuit.decay * lack);
        weight += own->weight;
        pressure += own->weight * (given + own->offset / 6);
        yielding += own->weight / fma(6 * resistance_in_step(&circuit), own->weight, 1);
        outflow += own->outflow;
        own->outflow = 0;
        own->last_offset = own->offset;
    }
    if (rate == 0 || weight == 0) return;
    const float change = outlets->weight == 0 ? 0 : outflow - outlets->outflow;
    outlets->outflow = fma(rate - 1, change, outflow);
    outlets->weight = 1;
    // A plane wave's pressure is its speed times that of sound, and the area is six times the weight.
    const float wave = change / (6 * sqrt(3.0f));
    add_compensated(outlets->pressure, GAIN * (pressure - wave) / yielding);
}
