// The interface between two dielectrics: Fresnel's equations and Snell's law, with polarisation.

#include "photon/optics/direction.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// Equal indices give exactly 1, which a GPU's division does not promise.
INLINE float ratio_of(const float index, const float other) {
    return index == other ? 1 : index * FAST_INVERSE(other);
}

INLINE float fresnel_index_ratio(const OpticalTables *optics, const SurfaceHit *hit,
                                 const Photon *p, const WavelengthBin bin) {
    return ratio_of(hit->index, index_in(optics, hit->beyond, bin, p->position));
}

// Total internal reflection shifts the phases of the s and p components, which makes the light
// elliptically polarised. Photons are linearly polarised, so one axis of the ellipse is sampled in
// proportion to its intensity. That keeps the Stokes parameters Q and U, and drops V.
INLINE float2 after_total_reflection(const float2 field, const float cos_in, const float decay,
                                     const float ratio, const float draw) {
    // Each amplitude is conj(z) / z, so their phases differ by twice the angle between the two z.
    const float2 s = (float2)(ratio * cos_in, decay), p = (float2)(cos_in, ratio * decay);
    const float overlap = fma(s.x, p.x, s.y * p.y);
    const float norms = fma(s.x, s.x, s.y * s.y) * fma(p.x, p.x, p.y * p.y);
    const float cos_shift = fma(2 * overlap * overlap, FAST_INVERSE(norms), -1.0f);
    const float q = fma(field.x, field.x, -field.y * field.y),
                u = 2 * field.x * field.y * cos_shift;
    const float degree = FAST_SQRT(fma(q, q, u * u)) + 1e-9f;
    const float2 major = q >= 0 ? (float2)(degree + q, u) : (float2)(u, degree - q);
    return 2 * draw < 1 + degree ? major : (float2)(-major.y, major.x);
}

// Reflects or refracts the photon, and returns whether it was reflected. `normal` faces the photon,
// and `ratio` is the refractive index of its medium over that of the other.
INLINE bool fresnel_reflect(Photon *photon, const float3 normal, const float ratio,
                            const uint4 bits) {
    const float3 d = photon->direction, across = fma_cross(d, normal);
    const float cos_in = fabs(fma_dot(d, normal)), sin_squared = fma_dot(across, across);
    // At normal incidence any direction serves as s.
    const float3 s = sin_squared > 1e-7f ? unit(across) : photon->polarization;
    float2 field =
        (float2)(fma_dot(photon->polarization, s), fma_dot(photon->polarization, fma_cross(s, d)));

    const float cos_out_squared = fma(-ratio * ratio, sin_squared, 1.0f),
                cos_out = FAST_SQRT(fabs(cos_out_squared));
    bool reflected = true;
    if (cos_out_squared <= 0) {
        field = after_total_reflection(field, cos_in, cos_out, ratio, uniform_from(bits.w));
    } else {
        const float2 in = (float2)(ratio * cos_in, cos_in),
                     out = (float2)(cos_out, ratio * cos_out);
        field *= (float2)(FAST_INVERSE(in.x + out.x), FAST_INVERSE(in.y + out.y));
        const float2 back = field * (in - out);
        reflected = uniform_from(bits.z) < back.x * back.x + back.y * back.y;
        if (reflected) field = back;
    }
    const float3 direction =
        reflected ? mirrored(d, normal) : along(ratio * d, fma(ratio, cos_in, -cos_out), normal);
    set_direction(photon, direction, along(field.x * s, field.y, fma_cross(s, direction)));
    return reflected;
}
