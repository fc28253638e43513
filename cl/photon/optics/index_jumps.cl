// Finds where the refractive index of a varying material jumps, with one work-item per cell.

#include "photon/vector.cl"

// An index that changes by less than this fraction reflects under 1e-5 at normal incidence.
#define MIN_JUMP 0.005f
// A jump across two cells is this many times the change in the cell before and in the cell after.
// An index that rises as tanh(x / w) passes for smooth if w is over a cell.
#define MIN_SHARPNESS 8

// The jump across a cell, or zero. It is measured between the cell's two neighbours, since a cell
// that an interface cuts may have a value in between. Only the steepest axis counts, since a line
// that grazes a lens sees a step too.
INLINE float jump_across(global const float4 *cells, const int3 last, const int3 cell,
                         const float index) {
    float steepest = 0, jump = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int3 stride = (int3)(axis == 0, axis == 1, axis == 2);
        float line[5];
        bool meets_solid = false;
        for (int n = 0; n < 5; n++) {
            const int3 c = clamp(cell + (n - 2) * stride, (int3)0, last);
            const float4 values = cells[((size_t)c.z * (last.y + 1) + c.y) * (last.x + 1) + c.x];
            line[n] = values.x;
            meets_solid |= values.w != 0;
        }
        const float rise = line[3] - line[1], size = fabs(rise);
        // The values in a flow's solid cells are made up.
        if (meets_solid) return 0;
        if (size <= steepest) continue;
        const float way = sign(rise);
        const float beside = fmax(way * (line[1] - line[0]), way * (line[4] - line[3]));
        steepest = size;
        jump = size > MIN_SHARPNESS * beside && size > MIN_JUMP * (index + line[2]) ? size : 0;
    }
    return jump;
}

// With a `sought` of zero, `found[0]` gets the bits of the largest jump. With that jump, `found[1]`
// gets the first cell that has it. `index` is the one that the cells hold differences from.
kernel void find_jump(global const float4 *restrict voxels, const ulong header, const float index,
                      const float sought, global uint *found) {
    const int3 cell = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    const int3 last = as_int4(voxels[header + 2]).xyz;
    if (any(cell > last)) return;
    const float jump = jump_across(voxels + header + 3, last, cell, index);
    if (jump == 0) return;
    // Positive numbers are ordered as their bits are.
    if (sought == 0) atomic_max(found, as_uint(jump));
    else if (jump == sought)
        atomic_min(found + 1, ((uint)cell.z * (last.y + 1) + cell.y) * (last.x + 1) + cell.x);
}
