// Paint behind a gap of no width. A photon goes to and fro between the paint and the face, until it
// is absorbed or gets back through the face.

#include "photon/optics/surface/finish.cl"
#include "photon/optics/surface/fresnel.cl"
#include "photon/optics/surface/ground_interface.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/surface/reflectivity.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

INLINE float back_paint_interact(const OpticalTables *optics, const SurfaceHit *hit, Photon *p,
                                 const WavelengthBin bin) {
    global const SurfaceParameters *own = parameters_of(optics, hit);
    const float ratio = ratio_of(hit->index, spectra_at(optics, hit, own->gap_index, bin).x);
    const Chances chances = chances_at(optics, hit, p, bin, hit->normal);
    for (int n = 0; n < MAX_FACETS; n++) {
        // The photon first comes from its own side, and after that from the gap.
        const float from = n == 0 ? NEAR_SIDE : FAR_SIDE;
        const GroundInterface face = {from * hit->normal, n == 0 ? ratio : 1 / ratio, false};
        const float side = from * cross_ground_interface(optics, hit, p, bin, face);
        if (side != FAR_SIDE) return side;
        const float fate = try_chances(&chances, p, next_bits(p, hit->seed).xy);
        if (fate != NEAR_SIDE) return fate;
        reflect_by(own->is_back_paint_diffuse > 0 ? LAMBERT : SPIKE, p, hit->normal, hit->normal,
                   hit->seed);
    }
    return abort_on_face(p);
}
