// Directions and polarisations that several scattering and emission models need.

#include "photon/photon.cl"
#include "photon/vector.cl"

// Normalises both vectors, and makes the polarisation perpendicular to the direction.
INLINE void set_direction(Photon *p, const float3 direction, const float3 polarization) {
    p->direction = unit(direction);
    p->polarization = unit(along(polarization, -fma_dot(polarization, p->direction), p->direction));
}

INLINE float3 mirrored(const float3 v, const float3 normal) {
    return along(v, -2 * fma_dot(v, normal), normal);
}

// Samples a direction by Lambert's cosine law about a normal, from two random words.
INLINE float3 cosine_weighted(const float3 normal, const uint polar, const uint azimuthal) {
    const float sine_squared = uniform_from(polar);
    const float3 sideways = sqrt(sine_squared) * perpendicular_to(normal, uniform_from(azimuthal));
    return unit(along(sideways, sqrt(1 - sine_squared), normal));
}
