// A thin dielectric film between two media, by its characteristic matrix. See Born and Wolf,
// Principles of Optics, section 1.6.
//
// Expects:
//   SPECULAR: a history bit

#include "photon/optics/surface/finish.cl"
#include "photon/optics/surface/fresnel.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

typedef struct {
    float near, film, far;  // the refractive indices
    float phase;            // the thickness times the wave number in a vacuum
    bool is_frustrated;
} Film;

// Complex numbers for the s and the p component.
typedef struct {
    float2 real, imaginary;
} Amplitudes;

INLINE float2 intensities_of(const Amplitudes a) {
    return fma(a.real, a.real, a.imaginary * a.imaginary);
}

// Reflects or refracts the photon, and returns whether it was reflected.
INLINE bool split_at_film(Photon *p, const Film *own, const float3 facet, const uint4 bits) {
    const Incidence in = incidence_of(p, facet);
    const float ratio = ratio_of(own->near, own->far), far_square = refracted_square(&in, ratio);
    // The square of the wave vector's normal component in the film. It is negative where the wave
    // is evanescent, and the matrix is then divided by its hyperbolic cosine.
    const float square = own->film * own->film * refracted_square(&in, own->near / own->film);
    if (far_square <= 0 || (square < 0 && !own->is_frustrated)) {
        const float wall = far_square <= 0 ? ratio : own->near / own->film;
        return fresnel_reflect(p, facet, wall, bits);
    }
    const float wave = fmax(sqrt(fabs(square)), 1e-6f), turn = own->phase * wave;
    const float cosine = square < 0 ? 1 : cospi(M_1_PI_F * turn);
    const float sine = (square < 0 ? tanh(turn) : sinpi(M_1_PI_F * turn)) / wave;
    const float2 near = in.cosine * (float2)(own->near, 1 / own->near),
                 far = sqrt(far_square) * (float2)(own->far, 1 / own->far),
                 permittivity = (float2)(1, own->film * own->film);
    const float2 outer = near * far * sine * permittivity, inner = square * sine / permittivity;
    const Amplitudes back = {(near - far) * cosine, outer - inner},
                     whole = {(near + far) * cosine, outer + inner};
    const float2 reflectances = fmin(intensities_of(back) / intensities_of(whole), (float2)1);
    const float2 shares = in.field * in.field;
    const bool reflected = uniform_from(bits.z) < dot(shares, reflectances);

    // The reflected amplitudes are back / whole, and the transmitted ones a real number over whole.
    const Amplitudes phases = {
        reflected ? fma(back.real, whole.real, back.imaginary * whole.imaginary) : whole.real,
        reflected ? fma(back.imaginary, whole.real, -back.real * whole.imaginary)
                  : whole.imaginary};
    const float2 sizes = intensities_of(phases);
    const float cos_shift = (phases.real.x * phases.real.y + phases.imaginary.x * phases.imaginary.y) *
                            rsqrt(fmax(sizes.x, 1e-30f)) * rsqrt(fmax(sizes.y, 1e-30f));
    const float2 field = normalize(in.field * sqrt(reflected ? reflectances : 1 - reflectances));
    leave_plane(p, &in, facet, ratio, reflected,
                after_phase_shift(field, cos_shift, uniform_from(bits.w)));
    return reflected;
}

INLINE float thin_film_interact(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                                const WavelengthBin bin) {
    if (is_opaque(optics, hit->beyond)) return FAR_SIDE;
    global const SurfaceParameters *own = parameters_of(optics, hit);
    const float film = spectra_at(optics, hit, own->film_index, bin).x;
    const float beyond = index_in(optics, hit->beyond, bin, p->position);
    float side = NEAR_SIDE;
    for (int n = 0; n < MAX_FACETS; n++) {
        const Film layers = {side > 0 ? hit->index : beyond, film, side > 0 ? beyond : hit->index,
                             2 * M_PI_F * own->film_thickness / p->wavelength,
                             own->is_film_frustrated > 0};
        const float3 facet = sample_facet(optics, hit, p, side * hit->normal);
        if (split_at_film(p, &layers, facet, next_bits(p, hit->seed))) p->history |= SPECULAR;
        else side = -side;
        if (!HAS_FINISH || side * fma_dot(p->direction, hit->normal) > 0) return side;
    }
    return abort_on_face(p);
}
