// A volume that is too thin for rays to resolve, such as a photocathode or a shifting coating. The
// photon is followed through a plane layer of that thickness by its depth alone, so it leaves where
// it entered.
//
// Expects:
//   BULK_ABSORBED, TIMED_OUT: history bits
//   ENDED: the history bits that end a photon

#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/volumes.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/transport/boundary.cl"
#include "photon/transport/interaction.cl"
#include "photon/transport/segment.cl"
#include "photon/transport/tallies.cl"
#include "photon/vector.cl"

// A photon that is still in the layer after so many flights is guided by it.
#define MAX_LAYER_FLIGHTS 1000

// Returns whether it reaches a side of the layer. The depth counts along `inward`.
INLINE bool fly_in_layer(const World *w, Photon *p, WavelengthBin *bin, const float3 inward,
                         const float thickness, float *depth, Tallies *tallies) {
    const uint4 bits = next_bits(p, w->seed);
    const Segment segment =
        sample_segment(w, p, p->direction, coefficients_of(w, p->medium, *bin), bits, 0);
    const float cosine = fma_dot(p->direction, inward), side = cosine > 0 ? thickness : 0;
    const float across = fabs(side - *depth) / fmax(fabs(cosine), 1e-6f);
    const bool reaches = across <= segment.reach;
    float distance = fmin(across, segment.reach);
    *depth = reaches ? side : clamp(fma(cosine, distance, *depth), 0.0f, thickness);
    if (!advance(p, &segment, &distance, bits, tallies)) p->history |= TIMED_OUT;
    else if (!reaches) interact(w, p, bin, segment.event, bits, tallies);
    return reaches && !(p->history & ENDED);
}

// The photon has already been moved to the face.
INLINE void cross_thin_layer(const World *w, Photon *p, WavelengthBin *bin, const Face *face,
                             Tallies *tallies) {
    const Place near = {p->volume, p->medium}, layer = place_of(&w->geometry, face->layer),
                far = place_past(w, face);
    const float thickness = w->geometry.volume_optics[face->layer].thickness;
    p->triangle = face->triangle;
    p->solid = face->solid;
    float depth = 0, heading = NEAR_SIDE;
    for (int n = 0; n == 0 || (p->volume == layer.volume && !(p->history & ENDED)); n++) {
        if (n == MAX_LAYER_FLIGHTS) {
            interact(w, p, bin, BULK_ABSORBED, (uint4)0, tallies);
        } else if (n == 0 || fly_in_layer(w, p, bin, -face->normal, thickness, &depth, tallies)) {
            const bool is_to_far = n > 0 && depth > 0;
            const float from = n == 0 || is_to_far ? NEAR_SIDE : FAR_SIDE;
            const Place beyond = n == 0 ? layer : is_to_far ? far : near;
            const float side = cross_boundary(
                w, p, bin, index_in(&w->optics, p->medium, *bin, p->position), beyond,
                is_to_far ? face->surface : NONE, from * face->normal, next_bits(p, w->seed));
            if (side < 0) enter(p, beyond);
            heading = from * side;
        }
    }
    p->position = leave_face(face, p->history & ENDED ? ON_FACE : heading);
}
