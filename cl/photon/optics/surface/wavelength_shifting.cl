// A wavelength-shifting coating, which absorbs the photon and re-emits it to either side.

#include "photon/optics/reemission.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

INLINE float wavelength_shifting_scatter(const OpticalTables *optics, const SurfaceHit *hit,
                                         Photon *p, WavelengthBin *bin) {
    global const SurfaceParameters *parameters = parameters_of(optics, hit);
    const Shifter shifter = {parameters->shifted_wavelength, parameters->shifting_delay,
                             parameters->is_stokes_only > 0};
    reemit(optics, &shifter, p, bin, hit->seed);
    return fma_dot(p->direction, hit->normal) > 0 ? NEAR_SIDE : FAR_SIDE;
}
