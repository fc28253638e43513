// The flat opening of a lamp. Its `detail` is 0 for a disc and 1 for a rectangle. For a pattern it is
// 2 more than the offset of its numbers of pixels along both sides, and of a cumulative table.

#include "photon/source/lamp.cl"
#include "photon/vector.cl"

// An offset from the lamp's centre.
INLINE float3 point_in_aperture(const Lamp *lamp, global const float *distributions,
                                const uint4 bits) {
    if (lamp->detail == 0) return scaled_to_lamp(lamp, uniform_in_cylinder(bits));
    float3 at = uniform_in_unit_cube(bits);
    if (lamp->detail > 1) {
        global const float *pattern = distributions + (lamp->detail - 2);
        const uint pixel = draw_index(pattern + 2, bits.w), rows = pattern[1];
        at.xy = (at.xy + (float2)(pixel / rows, pixel % rows)) / vload2(0, pattern);
    }
    return scaled_to_lamp(lamp, 2 * at - 1);
}
