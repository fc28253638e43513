// Paint that lies right on a face.

#include "photon/optics/surface/finish.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/surface/reflectivity.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

INLINE float front_paint_interact(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                                  const WavelengthBin bin) {
    const Chances chances = chances_at(optics, hit, p, bin, hit->normal);
    const float side = try_chances(&chances, p, hit->bits.zw);
    const Reflection way = parameters_of(optics, hit)->is_front_paint_diffuse > 0 ? LAMBERT : SPIKE;
    if (side == NEAR_SIDE) reflect_by(way, p, hit->normal, hit->normal, hit->seed);
    return side;
}
