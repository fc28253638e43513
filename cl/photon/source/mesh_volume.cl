// Spreads the photons of one lamp uniformly inside a closed mesh, by rejection sampling in the
// mesh's bounding box.
//
// Expects:
//   ABORTED: a history bit

#include "photon/geometry/bvh.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/ray_offset.cl"
#include "photon/photon.cl"
#include "photon/source/lamp.cl"
#include "photon/source/slot.cl"

#define MAX_TRIES 100000

kernel void place_in_mesh(BATCH_PARAMETERS, const uint source, GEOMETRY_PARAMETERS,
                          global const TriangleInfo *restrict triangle_info,
                          const float4 half_sides, const ulong seed) {
    Slot slot;
    if (!FIND_SLOT(&slot) || slot.source != source) return;
    const Geometry geometry = GEOMETRY;
    // The mesh is centred on zero, and the photon starts at the lamp's centre.
    PhotonRecord record = photons[get_global_id(0)];
    Photon p = unpack(record, record.position_time.xyz, NONE);
    for (int tries = 0;; tries++) {
        const uint4 bits = next_bits(&p, seed);
        const float3 point = (2 * uniform_in_unit_cube(bits) - 1) * half_sides.xyz;
        const Hit hit = trace(&geometry, point, isotropic(bits.w, bits.w << 16), INFINITY, false);
        const bool inside = hit.triangle >= 0 && !is_ambiguous(&hit) && hit.leaving < hit.entering;
        if (inside || tries == MAX_TRIES) {
            p.position += point;
            p.history = inside ? 0 : ABORTED;
            break;
        }
    }
    photons[get_global_id(0)] = pack(&p, record.position_time.xyz, NONE);
}
