// Lambertian (diffuse) reflection: a cosine distribution about the normal, with a random
// polarisation.
//
// Expects:
//   DIFFUSE: a history bit

#include "photon/optics/direction.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

INLINE float lambertian_scatter(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                                WavelengthBin *bin) {
    p->direction = cosine_weighted(hit->normal, hit->bits.z, hit->bits.w);
    p->polarization = perpendicular_to(p->direction, uniform_left_over(hit->bits));
    p->history |= DIFFUSE;
    return NEAR_SIDE;
}
