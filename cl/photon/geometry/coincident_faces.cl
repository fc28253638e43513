// Describes a face that others may coincide with, by what a probe across it finds.
//
// Expects:
//   LABELS: whether any primitive is a label grid
//   OVERLAPS: whether any volumes overlap
//   THIN_LAYERS: whether any part is a THIN_LAYER
//   OPEN: whether any open part names the materials on its sides

#include "photon/geometry/clearance.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/probe.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// Each probe is half as long again as the last, so this many pass any stack of touching faces.
#define MAX_PROBES 16

// Whether a voxel shows in a volume. Any body that stands in its grid replaces it.
INLINE bool shows_in(const Geometry *g, const Voxel *voxel, const Place place) {
    if (!LABELS || voxel->side == NONE) return false;
    const Place around = g->sides[voxel->side].outside;
    return place.volume == NONE || around.volume == place.volume ||
           (OPEN && around.medium == place.medium);
}

// Where volumes overlap, a face does not tell what lies beyond it, so each end is located.
INLINE Place place_at_end(const Geometry *g, const Findings *found, const int end) {
    const int holder = found->holders[end];
    return holder == NONE ? place_of(g, WORLD_VOLUME) : g->sides[holder].inside;
}

// The place at the far end of a probe that started in `host`.
INLINE Place place_beyond(const Geometry *g, const Findings *found, const Place host) {
    if (OVERLAPS) return place_at_end(g, found, 1);
    return found->innermost[1] != NONE   ? g->sides[found->innermost[1]].inside
           : found->outermost[0] != NONE ? g->sides[found->outermost[0]].outside
                                         : host;
}

INLINE Place with_label(const Geometry *g, const Voxel *voxel, const Place place) {
    if (!shows_in(g, voxel, place)) return place;
    return place_of_label(g, g->sides[voxel->side].inside.volume, voxel->label);
}

// The volume of the THIN_LAYER that a probe has passed, or else WORLD_VOLUME. A mother that is
// entered and left within one probe is a layer around her daughter.
INLINE int layer_before(const Geometry *g, const Findings *found, const Place beyond) {
    const int side = !THIN_LAYERS ? NONE : found->pierced != NONE ? found->pierced : found->passed;
    const int volume = side == NONE ? WORLD_VOLUME : g->sides[side].inside.volume;
    return volume == beyond.volume ? WORLD_VOLUME : volume;
}

// The thickness of a THIN_LAYER that rays would skip too much of at this face, or else zero.
INLINE float unresolved_thickness(const Geometry *g, const int volume, const Face *face) {
    if (volume == NONE) return 0;
    global const VolumeOptics *own = g->volume_optics + volume;
    return own->thickness < own->resolved_from * face->error ? own->thickness : 0;
}

// Describes all that a probe has found as one boundary.
INLINE void merge_faces(const Geometry *g, const Findings *found, const Place host, Face *face) {
    face->before = found->innermost[0] != NONE   ? g->sides[found->innermost[0]].inside
                   : found->outermost[1] != NONE ? g->sides[found->outermost[1]].outside
                                                 : host;
    if (OVERLAPS) face->before = place_at_end(g, found, 0);
    const Place beyond = place_beyond(g, found, host);
    face->beyond = with_label(g, &found->voxels[1], beyond);
    face->surface = found->coated == NONE ? NONE : g->sides[found->coated].surface;
    if (found->coated != NONE) {
        face->solid = found->solid;
        face->triangle = found->triangle;
    }
    face->is_hidden = !found->crosses ||
                      (OVERLAPS && found->coated == NONE && beyond.volume == face->before.volume);
    face->layer = layer_before(g, found, beyond);
    face->is_hidden &= face->layer == WORLD_VOLUME;
    if (!LABELS) return;

    const Voxel *voxels = found->voxels;
    const bool shows[2] = {shows_in(g, voxels, face->before), shows_in(g, voxels + 1, beyond)};
    const bool is_one_grid = voxels[0].side == voxels[1].side;
    if (shows[0] || shows[1]) face->is_hidden &= is_one_grid && voxels[0].label == voxels[1].label;
    // A grid's surface lies between its labelled voxels and the rest.
#pragma unroll
    for (int k = 0; k < 2; k++) {
        const bool yields = found->coated_rank >= (k ? USHRT_MAX : 0);
        if (!shows[k] || is_one_grid || yields || g->sides[voxels[k].side].surface == NONE)
            continue;
        face->surface = g->sides[voxels[k].side].surface;
        face->solid = voxels[k].solid;
        face->triangle = NONE;
    }
}

// Lengthens a probe across the face until both its ends are clear, and takes the face's sides from
// it. Returns false if there is no such probe, as beside an edge. The ray came from `origin`, which
// is in `host` if that is known, and hit `instance`.
INLINE bool probe_face(const Geometry *g, const float3 origin, const int instance, const Place host,
                       Face *face) {
    // A ray that started in a narrow gap or a foil has room there at the height of its origin.
    const float height = fma_dot(origin - face->point, face->normal);
    face->near = fmin(face->near, fmax(height, 1.1f * NEAR_CLEARANCE * face->error));
    float within_layer = 0;  // the offset of a probe that has ended there
    for (int n = 0; n < MAX_PROBES; n++) {
        const Probe probe = {along(face->point, face->near, face->normal),
                             along(face->point, -face->far, face->normal),
                             face->normal,
                             face->near + face->far,
                             origin,
                             instance,
                             host.volume,
                             false};
        const Findings found = examine(g, &probe);
        if (found.is_blocked) return false;
        if (found.near_error == 0 && found.far_error == 0) {
            // Past the tip of a ridge, both ends may be clear on a side that the ray was never on.
            if ((found.nears_hit && !found.crosses_hit) || found.is_misplaced) return false;
            const Place beyond = place_beyond(g, &found, host);
            if (THIN_LAYERS && layer_before(g, &found, beyond) == WORLD_VOLUME) {
                if (within_layer == 0 && beyond.volume != host.volume) {
                    const float thickness = unresolved_thickness(g, beyond.volume, face);
                    within_layer = thickness > 0 ? face->far : 0;
                    face->far += thickness;
                    if (thickness > 0) continue;
                } else if (within_layer > 0 && face->far > within_layer) {
                    // It is thicker here, as at the rim of a plate, so the ray enters it after all.
                    face->far = within_layer;
                    continue;
                }
            }
            merge_faces(g, &found, host, face);
            return true;
        }
        // Only a coarser face that coincides with this one can be left behind on the near side.
        if (found.near_error > 0) {
            if (OFFSET * found.near_error < 1.1f * face->near) return false;
            face->near = OFFSET * found.near_error;
        }
        if (found.far_error > 0) face->far = fmax(1.5f * face->far, OFFSET * found.far_error);
    }
    return false;
}
