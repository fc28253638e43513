// The interaction that ends a flight within a material.
//
// Expects:
//   BULK_ABSORBED, RAYLEIGH, REEMITTED, SCATTERED: history bits
//   SCATTERING: whether any material has Rayleigh scattering
//   PHASE: whether any material scatters by a phase function
//   REEMISSION: whether any material or surface re-emits
//   TWO_SHIFTERS: whether any material re-emits in two ways
//   LOSSES: whether the absorbed power is scored

#include "photon/fixed_point.cl"
#include "photon/geometry/scene.cl"
#include "photon/optics/direction.cl"
#include "photon/optics/phase_function.cl"
#include "photon/optics/rayleigh.cl"
#include "photon/optics/reemission.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/scoring/path_lengths.cl"
#include "photon/scoring/sampling.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/tallies.cl"
#include "photon/vector.cl"

INLINE void interact(const World *w, Photon *p, WavelengthBin *bin, const uint event,
                     const uint4 bits, const Tallies *tallies) {
    p->history |= event & ~CONTINUES;
    if (event == BULK_ABSORBED)
        add_absorbed(tallies, p->medium, to_fixed_point(p->weight, WEIGHT_ONE));
    add_scatterings(&tallies->readouts.paths, tallies->photon, !!(event & (RAYLEIGH | SCATTERED)));
    if (SCATTERING && event == RAYLEIGH) scatter_rayleigh(p, bits);
    global const MaterialProperties *material = &w->optics.properties[p->medium].material;
    if (PHASE && event == SCATTERED) {
        scatter_by_phase(&w->optics, anisotropy_at(&w->optics, p->medium, *bin), p, bits, w->seed);
        depolarize(p, bits.w);
    }
    if (REEMISSION && event == REEMITTED) {
        const float4 shares = TWO_SHIFTERS ? table_at(&w->optics, p->medium + 1, *bin) : 0;
        const Shifter shifter = material->shifters[uniform_from(bits.z) * shares.x < shares.z];
        const Photon absorbed = *p;
        reemit(&w->optics, &shifter, p, bin, w->seed);
        if (LOSSES) score_stokes_loss(&tallies->scorer, &absorbed, p->wavelength);
    }
}
