// A rough surface made of microfacets with Gaussian slopes (Beckmann's distribution). A photon takes
// a random walk among them until it leaves to either side, as in Heitz, Hanika, d'Eon and
// Dachsbacher, ACM Trans. Graph. 35, 58 (2016). That is reciprocal, and loses no light.
//
// Expects:
//   HAS_MICROFACET: whether any surface is rough

#include <schlieren/random.cl>

#include "photon/optics/surface/model.cl"
#include "photon/optics/surface/specular.cl"
#include "photon/optics/tables.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// Neither a walk nor a rejection loop comes near this.
#define MAX_MICROFACETS 1000

#define INVERSE_ROOT_OF_TWO_PI 0.39894228f

// Smith's Lambda of a ray that rises by `steepness` standard deviations of the slope.
INLINE float smith_lambda(const float steepness) {
    const float density = INVERSE_ROOT_OF_TWO_PI * exp(-steepness * steepness / 2);
    return fmax(density / steepness - erfc(steepness * M_SQRT1_2_F) / 2, 0.0f);
}

// Samples the slope along a ray of a microfacet that it meets, in standard deviations. The density
// is Gaussian times the area that the ray sees, which is `spread * slope - rise` if that is positive.
INLINE float visible_slope(Photon *p, const float rise, const float spread, const ulong seed) {
    float slope = 0;
    for (int tries = 0; tries < MAX_MICROFACETS; tries++) {
        const uint4 bits = next_bits(p, seed);
        // Each term of a bound on that area gives a density that can be sampled directly.
        const float fall = fmax(-rise, 0.0f), least = fmax(rise, 0.0f) / fmax(spread, 1e-10f);
        const bool is_level = uniform_from(bits.z) * fma(INVERSE_ROOT_OF_TWO_PI, spread, fall) < fall;
        slope = is_level ? gaussian_from(bits.xy) : sqrt(fma(least, least, 2 * exponential_from(bits.x)));
        if (uniform_from(bits.w) * fma(spread, fmax(slope, 0.0f), fall) < fma(spread, slope, -rise))
            break;
    }
    return slope;
}

// Applies a specular model at the microfacets, or at the face itself if that is smooth, and returns
// whether the photon leaves on the side that it came from.
INLINE bool reflect_at_microfacets(const SpecularModel tag, const SurfaceHit *hit, Photon *p,
                                   float ratio, const float roughness) {
    if (!HAS_MICROFACET || roughness == 0)
        return reflect_at_plane(tag, p, hit->normal, ratio, hit->bits);
    // `below` is the share of the surface that lies lower than the photon, as seen from its side.
    float3 up = hit->normal;
    float below = 1;
    for (int met = 0; met < MAX_MICROFACETS; met++) {
        const uint4 bits = next_bits(p, hit->seed);
        const float rise = fma_dot(p->direction, up);
        const float3 level = along(p->direction, -rise, up);
        const float sine = sqrt(fma_dot(level, level)), spread = roughness * sine;
        const float lambda = smith_lambda(clamp(fabs(rise) / fmax(spread, 1e-10f), 1e-10f, 20.0f));
        const float depth = exponential_from(bits.x);
        if (rise > 0 && depth >= -lambda * log(below)) break;
        below *= exp(rise > 0 ? depth / lambda : -depth / (1 + lambda));

        const float3 ahead = sine > 1e-3f ? level / sine : perpendicular_to(up, 0);
        const float slope = visible_slope(p, rise, spread, hit->seed);
        const float aside = gaussian_from(next_bits(p, hit->seed).xy);
        const float3 facet =
            unit(along(up, -roughness, along(slope * ahead, aside, fma_cross(up, ahead))));
        if (!reflect_at_plane(tag, p, facet, ratio, bits)) {
            up = -up;
            below = 1 - below;
            ratio = 1 / ratio;
        }
        below = clamp(below, 1e-30f, 1.0f);
    }
    return fma_dot(p->direction, hit->normal) > 0;
}

INLINE float roughness_at(const OpticalTables *optics, const SurfaceHit *hit) {
    return HAS_MICROFACET && hit->surface != NONE ? parameters_of(optics, hit)->roughness : 0;
}
