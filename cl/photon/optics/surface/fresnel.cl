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

// A photon as a plane sees it. `field` has its polarisation along `s` and in the plane of incidence.
typedef struct {
    float3 s;
    float2 field;
    float cosine, sine_squared;
} Incidence;

INLINE Incidence incidence_of(const Photon *p, const float3 normal) {
    const float3 d = p->direction, across = fma_cross(d, normal);
    const float sine_squared = fma_dot(across, across);
    // At normal incidence any direction serves as s.
    const float3 s = sine_squared > 1e-7f ? unit(across) : p->polarization;
    const Incidence incidence = {
        s, (float2)(fma_dot(p->polarization, s), fma_dot(p->polarization, fma_cross(s, d))),
        fabs(fma_dot(d, normal)), sine_squared};
    return incidence;
}

// The squared cosine of the refracted ray, which is negative beyond the critical angle. `ratio` is
// the refractive index of the photon's medium over that of the other.
INLINE float refracted_square(const Incidence *in, const float ratio) {
    return fma(-ratio * ratio, in->sine_squared, 1.0f);
}

// Reflects or refracts the photon, and gives it this field. `normal` faces the photon.
INLINE void leave_plane(Photon *p, const Incidence *in, const float3 normal, const float ratio,
                        const bool reflected, const float2 field) {
    const float cos_out = FAST_SQRT(fabs(refracted_square(in, ratio)));
    const float3 direction =
        reflected ? mirrored(p->direction, normal)
                  : along(ratio * p->direction, fma(ratio, in->cosine, -cos_out), normal);
    set_direction(p, direction, along(field.x * in->s, field.y, fma_cross(in->s, direction)));
}

// A shift between the phases of the s and p components makes light elliptically polarised. Photons
// are linearly polarised, so one axis of the ellipse is sampled in proportion to its intensity.
// That keeps the Stokes parameters Q and U, and drops V. The field has unit length.
INLINE float2 after_phase_shift(const float2 field, const float cos_shift, const float draw) {
    const float q = fma(field.x, field.x, -field.y * field.y),
                u = 2 * field.x * field.y * cos_shift;
    const float degree = FAST_SQRT(fma(q, q, u * u)) + 1e-9f;
    const float2 major = q >= 0 ? (float2)(degree + q, u) : (float2)(u, degree - q);
    return 2 * draw < 1 + degree ? major : (float2)(-major.y, major.x);
}

// The cosine of that shift in total internal reflection. Each amplitude is conj(z) / z, so their
// phases differ by twice the angle between the two z.
INLINE float shift_of_total_reflection(const float cos_in, const float decay, const float ratio) {
    const float2 s = (float2)(ratio * cos_in, decay), p = (float2)(cos_in, ratio * decay);
    const float overlap = fma(s.x, p.x, s.y * p.y);
    const float norms = fma(s.x, s.x, s.y * s.y) * fma(p.x, p.x, p.y * p.y);
    return fma(2 * overlap * overlap, FAST_INVERSE(norms), -1.0f);
}

// Reflects or refracts the photon, and returns whether it was reflected.
INLINE bool fresnel_reflect(Photon *photon, const float3 normal, const float ratio,
                            const uint4 bits) {
    const Incidence incidence = incidence_of(photon, normal);
    const float cos_in = incidence.cosine, cos_out_squared = refracted_square(&incidence, ratio),
                cos_out = FAST_SQRT(fabs(cos_out_squared));
    float2 field = incidence.field;
    bool reflected = true;
    if (cos_out_squared <= 0) {
        field = after_phase_shift(field, shift_of_total_reflection(cos_in, cos_out, ratio),
                                  uniform_from(bits.w));
    } else {
        const float2 in = (float2)(ratio * cos_in, cos_in),
                     out = (float2)(cos_out, ratio * cos_out);
        field *= (float2)(FAST_INVERSE(in.x + out.x), FAST_INVERSE(in.y + out.y));
        const float2 back = field * (in - out);
        reflected = uniform_from(bits.z) < back.x * back.x + back.y * back.y;
        if (reflected) field = back;
    }
    leave_plane(photon, &incidence, normal, ratio, reflected, field);
    return reflected;
}
