// A segment is a straight piece of a flight, in one material with constant coefficients. In a
// uniform material it is the whole flight. If a segment is cut short, the next one samples a new
// free path, which is unbiased because the exponential distribution is memoryless.
//
// Expects:
//   BULK_ABSORBED, RAYLEIGH, REEMITTED, SCATTERED: history bits
//   NEVER: the length from which a process never happens
//   DOMAIN: whether the scene has a domain
//   SCATTERING: whether any material has Rayleigh scattering
//   PHASE: whether any material scatters by a phase function
//   VARYING: whether any material varies on a voxel grid
//   BENDING: whether any refractive index varies
//   REEMISSION: whether any material or surface re-emits
//   WEIGHTS: whether absorption reduces the weight (implicit capture)

#include "photon/geometry/domain.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/volumes.cl"
#include "photon/optics/direction.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/voxel_media.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// Whether anything other than a face or an interaction can end a segment.
#define VOLUMES (DOMAIN || VARYING)

// These events end a segment but are not recorded in a photon's history.
#define CONTINUES 0x40000000u
#define AT_WALL 0x20000000u
#define APPROACHED 0x10000000u

// In one segment a ray turns by at most this many radians, and drifts sideways by at most this
// fraction of a cell.
#define MAX_TURN 0.02f
#define MAX_DRIFT 0.1f
// With implicit capture, a segment ends after this optical depth so that the weight is checked.
#define MAX_CAPTURE_DEPTH 10

// The coefficients of one material at the photon's wavelength.
typedef struct {
    Medium medium;
    float reemitted;         // the fraction of absorbed photons that is re-emitted
    float phase_scattering;  // the coefficient of scattering by the phase function
} Coefficients;

typedef struct {
    Medium medium;  // its absorption excludes what is re-emitted
    float capture;  // the absorption that reduces the weight (implicit capture)
    float3 direction;
    float3 bend;    // the curvature at its start
    float3 normal;  // of the wall
    float beyond;   // how far past the wall to trace
    float reach;
    uint event;  // what happens at the distance `reach`
    bool stays;  // whether it happens at the start, for want of a clear end
} Segment;

INLINE Coefficients coefficients_of(const World *w, const int medium, const WavelengthBin bin) {
    const float4 second = REEMISSION || PHASE ? table_at(&w->optics, medium + 1, bin) : 0;
    const Coefficients coefficients = {medium_at(&w->optics, medium, bin), second.x,
                                       PHASE && second.y < NEVER ? FAST_INVERSE(second.y) : 0};
    return coefficients;
}

INLINE bool is_uniform(const World *w, const int medium) {
    return !(VARYING && w->optics.properties[medium].material.voxels);
}

// The ray equation: the curvature is the transverse gradient of the index divided by the index.
INLINE float3 curvature(const float4 field, const float index, const float3 direction) {
    return along(field.xyz, -fma_dot(field.xyz, direction), direction) / (index + field.w);
}

// The coefficient of all that ends a flight.
INLINE float extinction_of(const Medium *m, const float reemitted, const float phase_scattering) {
    return (WEIGHTS ? reemitted : m->absorption) + m->scattering + phase_scattering;
}

INLINE float longest_capturing(const float capture) {
    return capture > 0 ? MAX_CAPTURE_DEPTH * FAST_INVERSE(capture) : INFINITY;
}

// The fast logarithm has an absolute error, so a short path takes a series instead. In a turbid
// medium most paths are flown to their end, and that error does not matter.
INLINE float optical_depth(const uint4 bits) {
    float depth = fmax(-FAST_LOG(fma((float)bits.x, 0x1p-32f, 0x1p-33f)), 0.0f);
    const float rest = fma((float)~bits.x, 0x1p-32f, 0x1p-33f);
    if (!PHASE && rest < 0x1p-5f)
        depth = rest * fma(rest, fma(rest, fma(rest, 0.25f, 1 / 3.0f), 0.5f), 1.0f);
    return depth;
}

// Samples the free path along `direction`, and the event at its end. The path starts the distance
// `cleared` ahead of the photon. That is negative if the photon has flown part of the path that
// these bits give.
INLINE Segment sample_segment(const World *w, const Photon *p, const float3 direction,
                              Coefficients coefficients, const uint4 bits, const float cleared) {
    Segment segment = {.medium = coefficients.medium,
                       .direction = direction,
                       .reach = INFINITY,
                       .event = CONTINUES};
    Medium *m = &segment.medium;
    float limit = INFINITY;
    if (VARYING && w->optics.properties[p->medium].material.voxels) {
        const Voxels voxels = voxels_of(&w->optics, p->medium);
        const float4 cell = cell_ahead(&voxels, p->position, direction, &limit);
        m->absorption += cell.y;
        coefficients.phase_scattering += cell.z;
        if (BENDING && voxels.bends) {
            segment.bend = curvature(index_field(&voxels, p->position), m->index, direction);
            const float bend = sqrt(fma_dot(segment.bend, segment.bend));
            const float across = fma_dot(fabs(segment.bend), voxels.per_metre);
            if (bend > 0) limit = fmin(limit, fmin(MAX_TURN / bend, sqrt(2 * MAX_DRIFT / across)));
            // A ray that runs along the faces of cells must still sample the index now and then.
            limit = fmin(limit, w->geometry.extent);
            if (bend > 0) segment.direction = unit(along(direction, limit / 2, segment.bend));
        }
    }
    const float reemitted = REEMISSION ? coefficients.reemitted * m->absorption : 0;
    const float extinction = extinction_of(m, reemitted, coefficients.phase_scattering);
    m->absorption -= reemitted;
    if (WEIGHTS) {
        segment.capture = m->absorption;
        limit = fmin(limit, longest_capturing(segment.capture));
    }
    const float whole = extinction > 0 ? optical_depth(bits) * FAST_INVERSE(extinction) : INFINITY;
    const float path = fmax(whole + fmin(cleared, 0.0f), 0.0f), ahead = fmax(cleared, 0.0f);

    const float3 from = along(p->position, ahead, segment.direction);
    if (DOMAIN &&
        (p->volume == WORLD_VOLUME ||
         (p->volume == DOMAIN_VOLUME &&
          !is_well_inside(&w->domain, along(from, fmin(path, limit), segment.direction))))) {
        const float wall = next_wall(&w->domain, p->volume != WORLD_VOLUME, from, segment.direction,
                                     &segment.normal, &segment.beyond);
        if (wall <= limit) segment.event = AT_WALL;
        limit = fmin(limit, wall);
    }
    if (!(VOLUMES || WEIGHTS) || path <= limit) {
        const float draw = uniform_from(bits.y) * extinction - m->scattering;
        const float by_phase = coefficients.phase_scattering;
        segment.event = SCATTERING && draw < 0                      ? RAYLEIGH
                        : PHASE && draw < by_phase                  ? SCATTERED
                        : REEMISSION && draw - by_phase < reemitted ? REEMITTED
                        : WEIGHTS && path < INFINITY                ? CONTINUES
                                                                    : BULK_ABSORBED;
    }
    segment.reach = ahead + fmin(path, limit);
    return segment;
}

// Turns the photon by the mean of the curvatures at both ends of the segment that it has just
// flown. Returns the difference between the local index at the end and the material's.
INLINE float bend(const World *w, Photon *p, const Segment *segment, const float distance) {
    if (!BENDING || !w->optics.properties[p->medium].material.voxels) return 0;
    const Voxels voxels = voxels_of(&w->optics, p->medium);
    if (!voxels.bends) return 0;
    const float4 field = index_field(&voxels, p->position);
    const float3 halfway = along(p->direction, distance / 2, segment->bend);
    const float3 ahead = unit(along(p->direction, distance, segment->bend));
    const float3 direction =
        along(halfway, distance / 2, curvature(field, segment->medium.index, ahead));
    if (any(direction != p->direction)) set_direction(p, direction, p->polarization);
    const float slope = fma_dot(field.xyz, segment->direction);
    p->time = fma(distance / SPEED_OF_LIGHT, fma(-distance / 2, slope, field.w), p->time);
    return field.w;
}
