// The step that a photon in a turbid medium mostly takes: a flight that stays clear of all faces,
// and scattering. It needs no ray, and so runs in a tight loop of its own.
//
// Expects:
//   RAYLEIGH, SCATTERED: history bits
//   SCATTERING: whether any material has Rayleigh scattering
//   PHASE: whether any material scatters by a phase function
//   REEMISSION: whether any material or surface re-emits
//   DOMAIN: whether the scene has a domain
//   BODIES: whether the scene has any body
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   SCORING: whether a fluence is scored

#include "photon/fixed_point.cl"
#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/domain.cl"
#include "photon/geometry/safety.cl"
#include "photon/geometry/scene.cl"
#include "photon/optics/phase_function.cl"
#include "photon/optics/rayleigh.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/scoring/fluence.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/tallies.cl"
#include "photon/vector.cl"

// What stays the same while a photon scatters in one volume.
typedef struct {
    Coefficients coefficients;
    Bounds bounds;
    Box open;  // where no wall of the domain is
    float anisotropy;
} Bulk;

INLINE Bulk bulk_around(const World *w, const Photon *p, const WavelengthBin bin) {
    const Bulk bulk = {coefficients_of(w, p->medium, bin), bounds_of(&w->geometry, p->volume),
                       box_without_walls(&w->domain, p->volume, p->position),
                       w->optics.properties[p->medium].material.anisotropy};
    return bulk;
}

// Returns false, and changes nothing, if the step is of another kind or may be the photon's last.
// `fly` then takes it with the same random bits and the same arithmetic, so no result depends on
// which of the two takes a step.
INLINE bool step_in_bulk(const World *w, DISTANCE_PARAMETERS, Photon *p, const Bulk *bulk,
                         Tallies *tallies) {
    const uint4 bits = random_bits(p, w->seed);
    const Coefficients *coefficients = &bulk->coefficients;
    const Medium *medium = &coefficients->medium;
    const float reemitted = REEMISSION ? coefficients->reemitted * medium->absorption : 0;
    const float extinction = extinction_of(medium, reemitted, coefficients->phase_scattering);
    const float path = free_path(bits, extinction), absorption = medium->absorption - reemitted;
    const float draw = uniform_from(bits.y) * extinction - medium->scattering;
    const float3 end = along(p->position, path, p->direction);
    const float capture = WEIGHTS ? absorption : 0;
    const float weight = WEIGHTS ? weight_after(p->weight, capture * path) : p->weight;

    bool is_plain = draw < coefficients->phase_scattering & capture * path < MAX_CAPTURE_DEPTH;
    is_plain &= is_in_time(p, path, medium->slowness, tallies);
    if (WEIGHTS) is_plain &= weight >= tallies->roulette;
    if (SCORING) is_plain &= can_sample(&tallies->scorer, path, medium->slowness);
    if (DOMAIN) is_plain &= is_in_box(&bulk->open, end);
    if (BODIES) {
        is_plain &= is_clear_flight(&w->geometry, distances, distance_grid, &bulk->bounds,
                                    p->position, end, path);
    }
    if (!is_plain) return false;

    if (SCORING) {
        sample_flight(&tallies->scorer, p, p->direction, path, medium->slowness, absorption,
                      capture, uniform_from(bits.z));
    }
    if (WEIGHTS) tallies->captured += (uint)fma(p->weight - weight, WEIGHT_ONE, 0.5f);
    p->draws++;
    p->position = end;
    p->time = fma(path, medium->slowness, p->time);
    p->weight = weight;
    if (SCATTERING && (!PHASE || draw < 0)) {
        p->history |= RAYLEIGH;
        scatter_rayleigh(p, bits);
    } else {
        p->history |= SCATTERED;
        scatter_by_phase(&w->optics, bulk->anisotropy, p, bits, w->seed);
    }
    return true;
}
