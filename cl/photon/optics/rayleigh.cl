// Rayleigh scattering of a polarised photon.

#include "photon/optics/direction.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// A dipole along the polarisation radiates as sin^2 of the angle to it. The cumulative distribution
// of that angle's cosine is a cubic, which is inverted by trisecting an angle.
INLINE void scatter_rayleigh(Photon *p, const uint4 bits) {
    const float cosine = 2 * sinpi(asinpi(fma(2.0f, uniform_from(bits.z), 0x1p-24f - 1)) / 3);
    const float sine = sqrt(fmax(fma(-cosine, cosine, 1.0f), 0.0f));
    const float3 radial = perpendicular_to(p->polarization, uniform_from(bits.w));
    set_direction(p, along(sine * radial, cosine, p->polarization),
                  along(-cosine * radial, sine, p->polarization));
}
