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
#include "photon/scoring/sampling.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/tallies.cl"
#include "photon/vector.cl"

// What stays the same while a photon scatters in one volume, and what is left until it stops.
typedef struct {
    Coefficients coefficients;
    float extinction;
    float absorption;  // apart from what is re-emitted
    float longest;     // of the flights that are taken here
    float anisotropy;
    Bounds bounds;
    Box open;  // where no wall of the domain is
    float first_weight;
    uint last_word;  // for `depolarize`
} Bulk;

INLINE Bulk enter_bulk(const World *w, const Photon *p, const WavelengthBin bin, Tallies *tallies) {
    const Coefficients coefficients = coefficients_of(w, p->medium, bin);
    const Medium *medium = &coefficients.medium;
    const float reemitted = REEMISSION ? coefficients.reemitted * medium->absorption : 0;
    const float absorption = medium->absorption - reemitted;
    float longest = WEIGHTS ? longest_capturing(absorption) : INFINITY;
    if (SCORING) longest = fmin(longest, longest_unclipped(&tallies->scorer.grid, medium->slowness));
    if (absorption > 0) capture_in(tallies, p->medium);
    const Bulk bulk = {coefficients,
                       extinction_of(medium, reemitted, coefficients.phase_scattering),
                       absorption,
                       longest,
                       w->optics.properties[p->medium].material.anisotropy,
                       bounds_of(&w->geometry, p->volume),
                       box_without_walls(&w->domain, p->volume, p->position),
                       p->weight};
    return bulk;
}

// Returns false, and changes nothing, if the step is of another kind or may be the photon's last.
// `fly` then takes it with the same random bits and the same arithmetic, so no result depends on
// which of the two takes a step.
INLINE bool step_in_bulk(const World *w, DISTANCE_PARAMETERS, Photon *p, Bulk *bulk,
                         Tallies *tallies) {
    const uint4 bits = random_bits(p, w->seed);
    const Medium *medium = &bulk->coefficients.medium;
    const float path = free_path(bits, bulk->extinction);
    const float draw = uniform_from(bits.y) * bulk->extinction - medium->scattering;
    const float3 end = along(p->position, path, p->direction);
    const float weight = WEIGHTS ? weight_after(p->weight, bulk->absorption * path) : p->weight;

    bool is_plain = path < bulk->longest & is_in_time(p, path, medium->slowness, tallies);
    if (!WEIGHTS || REEMISSION) is_plain &= draw < bulk->coefficients.phase_scattering;
    if (WEIGHTS) is_plain &= weight >= tallies->roulette;
    if (DOMAIN) is_plain &= is_in_box(&bulk->open, end);
    if (BODIES) {
        is_plain &= is_clear_flight(&w->geometry, distances, distance_grid, &bulk->bounds,
                                    p->position, end, path);
    }
    if (!is_plain) return false;

    if (SCORING) {
        const Flight flight = flight_of(&tallies->scorer.grid, p, p->direction, path,
                                        medium->slowness, bulk->absorption, bulk->absorption);
        sample_flight(&tallies->scorer, &flight, uniform_from(bits.z));
    }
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
        if (SCATTERING) depolarize(p, bits.w);
        bulk->last_word = bits.w;
    }
    return true;
}

// Completes the steps, of which there was at least one.
INLINE void leave_bulk(Photon *p, const Bulk *bulk, Tallies *tallies) {
    if (WEIGHTS) note_capture(tallies, bulk->first_weight, p->weight);
    if (!SCATTERING) depolarize(p, bulk->last_word);
}
