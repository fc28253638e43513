// The reflectivity of a medium with a complex refractive index, by Fresnel's equations.

#include "photon/optics/surface/fresnel.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The squared magnitude of (a - b) / (a + b), for two complex numbers.
INLINE float reflectance_of(const float2 a, const float2 b) {
    return dot(a - b, a - b) / dot(a + b, a + b);
}

// `index` is the metal's, over that of the photon's medium.
INLINE float complex_reflectivity(const Photon *p, const float3 normal, const float2 index) {
    const Incidence in = incidence_of(p, normal);
    const float2 permittivity =
        (float2)((index.x - index.y) * (index.x + index.y), 2 * index.x * index.y);
    const float2 square = permittivity - (float2)(in.sine_squared, 0);
    const float size = sqrt(dot(square, square));
    // The normal component of the wave vector in the metal.
    const float2 wave = sqrt(fmax((float2)(size + square.x, size - square.x), (float2)0) / 2);
    return in.field.x * in.field.x * reflectance_of((float2)(in.cosine, 0), wave) +
           in.field.y * in.field.y * reflectance_of(in.cosine * permittivity, wave);
}
