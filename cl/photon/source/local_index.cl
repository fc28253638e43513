// The refractive index around a new photon, on which the spread of some beams depends.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance

#include "photon/geometry/scene.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// A beam may start on a face, and is then in the material ahead of that.
INLINE float index_ahead(const World *w, const PhotonRecord record) {
    const Photon p = unpack(record, w->geometry.origin, NONE);
    const float3 point = along(p.position, 8 * ROUNDING * w->geometry.extent, p.direction);
    const WavelengthBin bin = wavelength_bin(w->optics.knots, w->optics.intervals, p.wavelength);
    return index_in(&w->optics, medium_around(w, point), bin, point);
}
