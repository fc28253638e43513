// A dichroic filter: light passes unbent or is reflected, by a table of wavelengths and angles.

#include "photon/optics/surface/finish.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

INLINE float transmittance_at_angle(const OpticalTables *optics, const SurfaceHit *hit,
                                    const WavelengthBin bin, const uint angle) {
    const uint first = parameters_of(optics, hit)->dichroic_transmittances;
    const float4 four = spectra_at(optics, hit, first + angle / 4, bin);
    const float2 two = angle & 2 ? four.zw : four.xy;
    return angle & 1 ? two.y : two.x;
}

INLINE float dichroic_interact(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                               const WavelengthBin bin) {
    global const float *list = optics->distributions + parameters_of(optics, hit)->dichroic_angles;
    const uint intervals = (uint)list[0] - 1;
    float transmittance = transmittance_at_angle(optics, hit, bin, 0);
    if (intervals > 0) {
        const float angle = acos(fmin(-fma_dot(p->direction, hit->normal), 1.0f));
        // The search is the same as among wavelengths.
        const WavelengthBin at = wavelength_bin(list + 1, intervals, angle);
        transmittance = mix(transmittance_at_angle(optics, hit, bin, at.interval),
                            transmittance_at_angle(optics, hit, bin, at.interval + 1),
                            clamp(at.fraction, 0.0f, 1.0f));
    }
    if (uniform_from(hit->bits.z) < transmittance) return FAR_SIDE;
    const Reflection way = sample_reflection(optics, hit, bin, uniform_from(hit->bits.w));
    for (int n = 0; n < MAX_FACETS; n++) {
        reflect_by(way, p, hit->normal, sample_facet(optics, hit, p, hit->normal), hit->seed);
        if (!HAS_FINISH || fma_dot(p->direction, hit->normal) > 0) return NEAR_SIDE;
    }
    return abort_on_face(p);
}
