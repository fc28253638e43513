// A Lambertian source on a sphere or a surface of revolution, which the half axes stretch.
//
// `detail` is the offset of the matrix that maps normals, of x and y of the lamp's centre in the
// shape's coordinates, and of a cumulative table of the bands. A sphere has no band. After the
// table, each band has r and z of both its ends and of its normal. The matrix maps that normal to
// one whose length is the probability of keeping the point.

#include <schlieren/random.cl>

#include "photon/optics/direction.cl"
#include "photon/photon.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

// Each try keeps a third of the points or more, so all fail for under one photon in 1e11.
#define SURFACE_TRIES 64

// A point that is uniform over a band's area.
INLINE float3 point_on_band(global const float *band, const uint2 bits, float3 *normal) {
    const float2 first = vload2(0, band), last = vload2(1, band);
    // The square of the radius is uniform. This form also holds where both radii are equal.
    const float u = 1 - uniform_from(bits.x), turns = 2 * uniform_from(bits.y);
    const float2 ends = (float2)(first.x, last.x) / (first.x + last.x);
    const float share = u / (ends.x + sqrt(mix(ends.x * ends.x, ends.y * ends.y, u)));
    const float2 at = mix(first, last, fmin(share, 1.0f));
    const float2 outward = (float2)(cospi(turns), sinpi(turns));
    *normal = (float3)(band[4] * outward, band[5]);
    return (float3)(at.x * outward, at.y);
}

INLINE void sample_curved_surface(const Lamp *lamp, global const float *distributions,
                                  const uint4 position_bits, const uint4 direction_bits,
                                  Photon *p) {
    global const float *header = distributions + lamp->detail, *table = header + 11;
    const uint count = as_uint(table[0]);
    float3 at, normal;
    uint4 bits = position_bits;
    for (int tries = 0; tries < SURFACE_TRIES; tries++) {
        if (count) {
            const size_t band = draw_index(table, bits.z);
            at = point_on_band(table + 1 + count + 6 * band, bits.xy, &normal);
        } else {
            at = normal = isotropic(bits.x, bits.y);
        }
        normal = normal.x * vload3(0, header) + normal.y * vload3(1, header) +
                 normal.z * vload3(2, header);
        if (uniform_from(bits.w) < sqrt(fma_dot(normal, normal))) break;
        bits = philox(position_bits, (uint2)(tries, 0));
    }
    normal = unit(normal);
    p->position += scaled_to_lamp(lamp, at - (float3)(header[9], header[10], 0));
    p->direction = cosine_weighted(normal, direction_bits.x, direction_bits.y);
    // The lamp may lie on a face of the scene, so the photon starts clear of that.
    p->position = along(p->position, lamp->residual.w, normal);
}
