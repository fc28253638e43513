// Spreads a pencil beam into a Gaussian one. In the plane of the waist each ray has a Gaussian offset
// and an independent Gaussian slope (the beam's Wigner distribution), which gives the right width at
// every distance.

#include <schlieren/random.cl>

#include "photon/geometry/scene.cl"
#include "photon/optics/direction.cl"
#include "photon/photon.cl"
#include "photon/source/local_index.cl"
#include "photon/source/slot.cl"
#include "photon/vector.cl"

// A vector across `axis` whose density falls to 1/e^2 at this radius.
INLINE float3 gaussian_offset(const float3 axis, const float radius, const uint2 bits) {
    return radius * sqrt(exponential_from(bits.x) / 2) * perpendicular_to(axis, uniform_from(bits.y));
}

// The waist lies the distance `focus` ahead. A `divergence` of 0 stands for that of diffraction.
kernel void spread_beam(BATCH_PARAMETERS, const uint source, WORLD_PARAMETERS, const float waist,
                        const float focus, const float divergence) {
    Slot slot;
    if (!FIND_SLOT(&slot) || slot.source != source) return;
    const World world = WORLD;
    const PhotonRecord record = photons[get_global_id(0)];
    Photon p = unpack(record, record.position_time.xyz, NONE);
    const uint4 bits = next_bits(&p, seed);
    const float angle =
        divergence > 0 ? divergence : p.wavelength / (M_PI_F * index_ahead(&world, record) * waist);
    const float3 slope = gaussian_offset(p.direction, angle, bits.xy);
    p.position += along(gaussian_offset(p.direction, waist, bits.zw), -focus, slope);
    set_direction(&p, p.direction + slope, p.polarization);
    photons[get_global_id(0)] = pack(&p, record.position_time.xyz, NONE);
}
