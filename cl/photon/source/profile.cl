// A lamp whose radiant intensity is tabulated by the polar angle and the azimuth, and is bilinear in
// between.
//
// `profile` is the offset of the directions of the azimuths 0 and 90 degrees, the numbers of polar
// angles and of azimuths, those angles in half turns, the intensities by polar angle and then
// azimuth, and a cumulative table of each cell's solid angle times its greatest intensity.

#include <schlieren/random.cl>

#include "photon/photon.cl"
#include "photon/source/aperture.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

// Each try keeps a sixth of the directions or more, so all fail for under one photon in 1e11.
#define PROFILE_TRIES 150

INLINE void sample_profile(const Lamp *lamp, global const float *distributions,
                           const uint4 position_bits, const uint4 direction_bits, Photon *p) {
    global const float *header = distributions + lamp->profile;
    const uint rows = header[6], columns = header[7];
    global const float *polar = header + 8, *azimuth = polar + rows, *values = azimuth + columns;
    float2 angles;
    for (int tries = 0; tries < PROFILE_TRIES; tries++) {
        const uint4 bits = philox(position_bits, (uint2)(tries, direction_bits.x));
        const uint cell = draw_index(values + rows * columns, bits.x);
        const uint row = cell / (columns - 1), column = cell % (columns - 1);
        // The solid angle is uniform in the squared sine of half the polar angle.
        const float2 ends = vload2(0, polar + row), sines = sinpi(ends / 2);
        const float square = mix(sines.x * sines.x, sines.y * sines.y, uniform_from(bits.y));
        const float turn = uniform_from(bits.z);
        angles = (float2)(2 * asinpi(fmin(sqrt(square), 1.0f)),
                          mix(azimuth[column], azimuth[column + 1], turn));
        const float2 inner = vload2(0, values + row * columns + column),
                     outer = vload2(0, values + (row + 1) * columns + column);
        const float2 sides = mix(inner, outer, clamp((angles.x - ends.x) / (ends.y - ends.x), 0.0f, 1.0f));
        const float2 most = fmax(inner, outer);
        if (uniform_from(bits.w) * fmax(most.x, most.y) < mix(sides.x, sides.y, turn)) break;
    }
    const float3 outward = along(cospi(angles.y) * vload3(0, header), sinpi(angles.y), vload3(1, header));
    p->direction = unit(along(cospi(angles.x) * lamp->direction.xyz, sinpi(angles.x), outward));
    // The lamp may lie on a face of the scene, so the photon starts clear of that.
    p->position += along(point_in_aperture(lamp, distributions, position_bits), lamp->residual.w,
                         p->direction);
}
