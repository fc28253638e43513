// A Lambertian source on the front of a set of triangles. `detail` is the offset of their number,
// which is followed by their cumulative areas and then by their corners.

#include "photon/optics/direction.cl"
#include "photon/photon.cl"
#include "photon/source/lamp.cl"
#include "photon/vector.cl"

INLINE void sample_surface(const Lamp *lamp, global const float *distributions,
                           const uint4 position_bits, const uint4 direction_bits, Photon *p) {
    global const float *table = distributions + lamp->detail;
    const size_t triangle = draw_index(table, position_bits.z);
    global const float *corners = table + 1 + as_uint(table[0]) + 9 * triangle;
    const float3 a = vload3(0, corners), ab = vload3(1, corners) - a, ac = vload3(2, corners) - a;
    const float u = sqrt(uniform_from(position_bits.x)), v = uniform_from(position_bits.y);
    p->position += along(along(a, u * v, ab), u * (1 - v), ac);
    const float3 normal = unit(fma_cross(unit(ab), unit(ac)));
    p->direction = cosine_weighted(normal, direction_bits.x, direction_bits.y);
    // The lamp may lie on a face of the scene, so the photon starts clear of that.
    p->position = along(p->position, lamp->residual.w, p->direction);
}
