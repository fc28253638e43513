// Moves the photons of one lamp from all over the box around a mesh to its inside.

#define MOST_TRIES 100000

kernel void keep_inside(BATCH_PARAMETERS, const uint source, GEOMETRY_PARAMETERS,
                        global const Facet *restrict facets, const float4 half_sides,
                        const ulong seed) {
    Slot slot;
    if (!FIND_SLOT(&slot) || slot.source != source) return;
    const Geometry geometry = GEOMETRY;
    // The mesh lies about zero, and the photon stands where its middle is to be.
    PhotonRecord record = photons[get_global_id(0)];
    Photon p = unpack(record, record.position_time.xyz, NONE);
    for (int tries = 0;; tries++) {
        const uint4 bits = next_bits(&p, seed);
        const float3 u = (float3)(uniform_from(bits.x), uniform_from(bits.y), uniform_from(bits.z));
        const float3 point = (2 * u - 1) * half_sides.xyz;
        const Hit hit = trace(&geometry, point, isotropic(bits.w, bits.w << 16), INFINITY, false);
        const bool inside = hit.triangle >= 0 && !is_ambiguous(&hit) && hit.leaving < hit.entering;
        if (inside || tries == MOST_TRIES) {
            p.position += point;
            p.history = inside ? 0 : ABORTED;
            break;
        }
    }
    photons[get_global_id(0)] = pack(&p, record.position_time.xyz, NONE);
}
