// A rough surface made of microfacets with Gaussian slopes, which are met in proportion to their
// visible area.
//
// Expects:
//   HAS_MICROFACET: whether any surface is rough

#include "photon/optics/surface/model.cl"
#include "photon/optics/surface/specular.cl"
#include "photon/optics/tables.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

#define MAX_MICROFACETS 1000

// Samples a microfacet in proportion to its area as the photon sees it, by rejection.
INLINE float3 microfacet_normal(Photon *p, const float3 normal, const float roughness,
                                const ulong seed) {
    for (int tries = 0; tries < MAX_MICROFACETS; tries++) {
        const uint4 bits = next_bits(p, seed);
        const float slope = roughness * sqrt(2 * exponential_from(bits.x));
        const float3 tilted = along(normal, slope, perpendicular_to(normal, uniform_from(bits.y)));
        // No sampled slope is steeper than 7 times the roughness.
        const float cosine = -fma_dot(p->direction, normal);
        const float bound = fma(7 * roughness, sqrt(fmax(1 - cosine * cosine, 0.0f)), cosine);
        if (uniform_from(bits.z) * bound < -fma_dot(p->direction, tilted)) return unit(tilted);
    }
    return normal;
}

// Applies a specular model at a microfacet, or at the face itself if that is smooth, and returns
// whether the photon was reflected. A microfacet that sends the photon to the wrong side of the
// face is rejected, and another is sampled.
INLINE bool reflect_at_microfacet(const SpecularModel tag, const SurfaceHit *hit, Photon *p,
                                  const float ratio, const float roughness) {
    for (int tries = 0; HAS_MICROFACET && roughness > 0 && tries < MAX_MICROFACETS; tries++) {
        const float3 facet = microfacet_normal(p, hit->normal, roughness, hit->seed);
        const uint4 bits = next_bits(p, hit->seed);
        Photon trial = *p;
        const bool reflected = reflect_at_plane(tag, &trial, facet, ratio, bits);
        if (reflected == (fma_dot(trial.direction, hit->normal) > 0)) {
            *p = trial;
            return reflected;
        }
    }
    return reflect_at_plane(tag, p, hit->normal, ratio, hit->bits);
}

INLINE float roughness_at(const OpticalTables *optics, const SurfaceHit *hit) {
    return HAS_MICROFACET && hit->surface != NONE ? parameters_of(optics, hit)->roughness : 0;
}
