// Spreads a beam as a multimode step-index fibre does: the radiance is uniform within its numerical
// aperture.

#include "photon/geometry/scene.cl"
#include "photon/photon.cl"
#include "photon/source/local_index.cl"
#include "photon/source/slot.cl"
#include "photon/vector.cl"

kernel void fill_aperture(BATCH_PARAMETERS, const uint source, WORLD_PARAMETERS,
                          const float numerical_aperture) {
    Slot slot;
    if (!FIND_SLOT(&slot) || slot.source != source) return;
    const World world = WORLD;
    const PhotonRecord record = photons[get_global_id(0)];
    Photon p = unpack(record, record.position_time.xyz, NONE);
    const uint4 bits = next_bits(&p, seed);
    const float sine =
        fmin(numerical_aperture / index_ahead(&world, record), 1.0f) * sqrt(uniform_from(bits.x));
    p.direction = unit(along(sqrt(fma(-sine, sine, 1.0f)) * p.direction, sine,
                             perpendicular_to(p.direction, uniform_from(bits.y))));
    p.polarization = perpendicular_to(p.direction, uniform_from(bits.z));
    photons[get_global_id(0)] = pack(&p, record.position_time.xyz, NONE);
}
