// Spreads the photons of one lamp uniformly inside a closed shape, by rejection sampling in the
// shape's bounding box.
//
// Expects:
//   ABORTED: a history bit

#include "photon/geometry/instances.cl"
#include "photon/geometry/probe.cl"
#include "photon/geometry/volumes.cl"
#include "photon/photon.cl"
#include "photon/source/lamp.cl"
#include "photon/source/slot.cl"

#define MAX_TRIES 100000

kernel void place_in_shape(BATCH_PARAMETERS, const uint source, GEOMETRY_PARAMETERS,
                           const float4 half_sides, const ulong seed) {
    Slot slot;
    if (!FIND_SLOT(&slot) || slot.source != source) return;
    const Geometry geometry = GEOMETRY;
    // The shape is centred on zero, and the photon starts at the lamp's centre.
    PhotonRecord record = photons[get_global_id(0)];
    Photon p = unpack(record, record.position_time.xyz, NONE);
    for (int tries = 0;; tries++) {
        const float3 point = (2 * uniform_in_unit_cube(next_bits(&p, seed)) - 1) * half_sides.xyz;
        const Probe probe = {point, point, (float3)(1, 0, 0), 0, point, NONE, NONE, true};
        const Findings found = examine(&geometry, &probe);
        const bool inside = found.far_error == 0 && found.innermost[1] != NONE;
        if (inside || tries == MAX_TRIES) {
            p.position += point;
            p.history = inside ? 0 : ABORTED;
            break;
        }
    }
    photons[get_global_id(0)] = pack(&p, record.position_time.xyz, NONE);
}
