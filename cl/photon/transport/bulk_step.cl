// The step that a photon in a turbid medium mostly takes: a flight that stays clear of all faces,
// and scattering. It needs no ray, and so runs in a tight loop of its own. A flight that is not
// known to be clear all the way is cut into strides, each with a new free path. A stride may pass
// into a voxel of another material if the index is the same.
//
// Expects:
//   RAYLEIGH, SCATTERED: history bits
//   SCATTERING: whether any material has Rayleigh scattering
//   PHASE: whether any material scatters by a phase function
//   PHASE_TABLES: whether any phase function is tabulated
//   REEMISSION: whether any material or surface re-emits
//   DOMAIN: whether the scene has a domain
//   BODIES: whether the scene has any body
//   MESHES: whether any primitive is a mesh
//   ONE_KIND: whether all exact primitives are of one kind
//   LABELS: whether any primitive is a label grid
//   LONE_GRID: whether one label grid stands apart from any other body, and nothing else is turbid
//   DISTANCE_GRID: whether any volume needs that grid
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   SCORING: whether a fluence is scored
//   NARROW_SUMS: whether the fluence has narrow sums (narrow_sums.cl)
//   REPLAYABLE: whether a photon's path must not depend on what is scored

#include "photon/arithmetic.cl"
#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/domain.cl"
#include "photon/geometry/safety.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/voxel_walk.cl"
#include "photon/optics/phase_function.cl"
#include "photon/optics/rayleigh.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/scoring/fluence.cl"
#include "photon/scoring/narrow_sums.cl"
#include "photon/scoring/path_lengths.cl"
#include "photon/scoring/sampling.cl"
#include "photon/transport/boundary.cl"
#include "photon/transport/readouts.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/segment_bits.cl"
#include "photon/transport/tallies.cl"
#include "photon/vector.cl"

// Whether scattering only turns the photon, and can so fill the wait for a voxel's word.
#define TURNS_EARLY (LABELS && !SCATTERING && !PHASE_TABLES)

// What the steps need of a material at the photon's wavelength.
typedef struct {
    Coefficients coefficients;
    float extinction;
    float mean_free_path;
    float absorption;  // apart from what is re-emitted
    float longest;     // of the flights that are taken here
    float one_piece;   // the longest that is scored whole
    float anisotropy;
    float first_weight;  // with which the photon came here
} BulkMaterial;

// What stays the same while a photon scatters in one volume, and what is left until it stops.
typedef struct {
    BulkMaterial material;
    Bounds bounds;
    Box open;  // where no wall of the domain is
    uint steps;
    uint last_word;  // for `depolarize`; 0 until the photon has scattered
    ulong path;      // in this material, which `add_path` has not yet got
    uint scatterings;
} Bulk;

// A bit of `last_word` that `depolarize` does not use.
#define HAS_SCATTERED 256

INLINE BulkMaterial enter_material(const World *w, const Photon *p, const WavelengthBin bin,
                                   const Coefficients coefficients, Tallies *tallies) {
    const Medium *medium = &coefficients.medium;
    const float reemitted = REEMISSION ? coefficients.reemitted * medium->absorption : 0;
    const float absorption = medium->absorption - reemitted;
    float longest = WEIGHTS ? longest_capturing(absorption) : INFINITY;
    if (SCORING && !REPLAYABLE)
        longest = fmin(longest, longest_unclipped(&tallies->scorer.grid, medium->slowness));
    if (absorption > 0) capture_in(tallies, p->medium);
    const float extinction = extinction_of(medium, reemitted, coefficients.phase_scattering);
    const BulkMaterial material = {
        coefficients,
        extinction,
        kept(FAST_INVERSE(extinction)),
        absorption,
        kept(longest),
        kept(longest_piece(&tallies->scorer.grid, medium->slowness, absorption)),
        anisotropy_at(&w->optics, p->medium, bin),
        p->weight};
    return material;
}

INLINE Bulk enter_bulk(const World *w, const Photon *p, const WavelengthBin bin, Tallies *tallies) {
    const int volume = max(p->volume, WORLD_VOLUME);
    note_wavelength(tallies, p);
    const Bulk bulk = {enter_material(w, p, bin, coefficients_of(w, p->medium, bin), tallies),
                       bounds_of(&w->geometry, volume),
                       box_without_walls(&w->domain, volume, p->position)};
    return bulk;
}

// In labelled voxels, the walk takes the place of their grid among the bounds.
INLINE void enter_voxels(const Geometry *g, const Photon *p, Bulk *bulk, Walk *walk) {
    Volume *own = &bulk->bounds.volume;
    const bool is_within = is_label(g, max(p->volume, WORLD_VOLUME)) && !own->has_more_bounds;
    const bool is_only = LONE_GRID && ONE_KIND && !MESHES;
    const int instance = !is_only && is_within ? g->lists[own->first_bound] : 0;
    start_walk(g, instance, p->position, is_within, walk);
    own->first_bound += label_of(walk->word) != 0;
    own->bounds -= label_of(walk->word) != 0;
    // It is so for all who step, and this tells the compiler.
    if (LONE_GRID) own->has_more_bounds = false;
}

// `draw` is below zero for Rayleigh scattering.
INLINE void scatter_in_bulk(const World *w, Photon *p, const float anisotropy, const float draw,
                            const uint4 bits, uint *last_word) {
    if (SCATTERING && (!PHASE || draw < 0)) {
        p->history |= RAYLEIGH;
        scatter_rayleigh(p, bits);
    } else {
        scatter_by_phase(&w->optics, anisotropy, p, bits, w->seed);
        if (SCATTERING) depolarize(p, bits.w);
        *last_word = bits.w | HAS_SCATTERED;
    }
}

// Takes a step, or a stride of a longer flight. Returns false, and leaves the photon as it is, if
// the step is of another kind or may be the photon's last. `fly` then takes it with the same random
// bits. No result depends on when a photon has entered the bulk.
INLINE bool step_in_bulk(const World *w, DISTANCE_PARAMETERS, Photon *p, const WavelengthBin bin,
                         Bulk *bulk, Walk *walk, Tallies *tallies) {
    const Geometry *g = &w->geometry;
    const BulkMaterial own = bulk->material;
    const Medium *medium = &own.coefficients.medium;
    const bool walks = LONE_GRID || (LABELS && label_of(walk->word) != 0);
    const OldSums old = begin_additions(&tallies->scorer);
    const uint4 bits = segment_bits(p, w->seed);
    const float whole = optical_depth(bits) * own.mean_free_path;
    const Outlook outlook =
        outlook_from(distances, distance_grid, &bulk->bounds.volume, p->position, p->direction);
    // A flight that may be an escape is not cut. Nor is one outside the domain, where `open`
    // depends on the point at which the photon entered the bulk.
    const bool strides = walks || (own.extinction > 0 && !(DOMAIN && p->volume == WORLD_VOLUME));
    float stride = walks ? longest_stride(walk, p->direction) : outlook.to;
    bool is_cut = strides & (walks | outlook.strides) & !(whole < stride);
    if (NARROW_SUMS) {
        const float scored =
            longest_scored(&tallies->scorer.grid, p, medium->slowness, own.one_piece);
        stride = fmin(is_cut ? stride : INFINITY, scored);
        is_cut |= strides & scored < whole;
    }
    const float path = is_cut ? stride : whole;
    const float draw = uniform_from(bits.y) * own.extinction - medium->scattering;
    const float3 end = kept3(along(p->position, path, p->direction));
    const float depth = WEIGHTS ? own.absorption * path : 0,
                thin = WEIGHTS ? kept(thin_transmission(depth)) : 1;
    const float weight = WEIGHTS ? weight_after(p->weight, depth, thin) : p->weight;

    bool is_plain = path < own.longest & is_in_time(p, path, medium->slowness, tallies);
    if (!WEIGHTS || REEMISSION) is_plain &= is_cut | draw < own.coefficients.phase_scattering;
    if (WEIGHTS) is_plain &= weight >= tallies->roulette;
    if (DOMAIN) is_plain &= is_in_box(&bulk->open, end);
    if (DISTANCE_GRID) is_plain &= path >= outlook.from & path <= outlook.to;
    if (BODIES && !LONE_GRID) is_plain &= is_clear_flight(g, &bulk->bounds, p->position, end, path);
    const int last_label = walks ? label_of(walk->word) : 0;
    if (walks) step_to(g, walk, end);
    Photon turned = *p;
    if (TURNS_EARLY) scatter_by_phase(&w->optics, own.anisotropy, &turned, bits, w->seed);
    if (TURNS_EARLY) turned.direction = kept3(turned.direction);
    const int label = walks ? label_of(walk->word) : 0;
    const bool crosses = label != last_label;
    if (walks) is_plain &= is_clear_stride(walk) & (!crosses | is_cut & label != 0);
    finish_additions(&tallies->scorer, &old);
    if (!is_plain) return false;

    Place beyond = {0};
    Coefficients next = {0};
    if (crosses) {
        beyond = place_of_label(g, walk->first_volume, label);
        next = coefficients_of(w, beyond.medium, bin);
        if (next.medium.index != medium->index || !is_uniform(w, beyond.medium)) return false;
    }
    if (SCORING) {
        Flight flight = flight_of(&tallies->scorer, p, p->direction, path, medium->slowness,
                                  own.absorption, own.absorption);
        if (REPLAYABLE) score_flight(&tallies->scorer, &flight, medium->slowness, bits);
        else sample_flight(&tallies->scorer, &flight, own.one_piece, thin, bits);
    }
    score_planes(&tallies->readouts, &tallies->scorer, p, p->direction, path, (FlightEnd){end},
                 own.absorption);
    bulk->path += in_path_units(&tallies->readouts.paths, path);
    bulk->scatterings += !is_cut;
    p->draws++;
    if (TURNS_EARLY && !is_cut) {
        p->direction = turned.direction;
        bulk->last_word = bits.w | HAS_SCATTERED;
    } else if (!is_cut) {
        scatter_in_bulk(w, p, own.anisotropy, draw, bits, &bulk->last_word);
    }
    p->position = end;
    p->time = fma(path, medium->slowness, p->time);
    p->weight = weight;
    bulk->steps += crosses | !is_cut;
    if (crosses) {
        if (WEIGHTS) note_capture(tallies, own.first_weight, weight);
        add_path(&tallies->readouts.paths, tallies->photon, p->medium, bulk->path);
        bulk->path = 0;
        enter(p, beyond);
        p->triangle = NONE;
        p->solid = walk->frame.solid;
        bulk->material = enter_material(w, p, bin, next, tallies);
    }
    return true;
}

INLINE void leave_bulk(Photon *p, const Bulk *bulk, Tallies *tallies) {
    if (WEIGHTS) note_capture(tallies, bulk->material.first_weight, p->weight);
    add_path(&tallies->readouts.paths, tallies->photon, p->medium, bulk->path);
    add_scatterings(&tallies->readouts.paths, tallies->photon, bulk->scatterings);
    if (!bulk->last_word) return;
    p->history |= SCATTERED;
    if (!SCATTERING) depolarize(p, bulk->last_word);
}
