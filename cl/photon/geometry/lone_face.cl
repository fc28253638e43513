// Most exact faces are far from all others where they are hit. The safety of the other bounds of
// their two volumes shows that, which is much faster than a probe.
//
// Expects:
//   LABELS: whether any primitive is a label grid
//   LABELS_KIND: the kind of that primitive

#include "photon/geometry/face.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/labels.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/safety.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

INLINE bool is_label_grid(const Geometry *g, const int instance) {
    return LABELS && g->primitives[instance].kind == LABELS_KIND;
}

// A grid may fill the space beside a face without having a face there itself.
INLINE bool is_clear_of_others(const Geometry *g, const int instance, const Volume *outside,
                               const Volume *inside, const Face *face) {
    bool is_clear = !outside->has_more_bounds && !inside->has_more_bounds;
    const uint own = inside->first_bound == outside->first_bound ? 0 : inside->bounds;
    // Each list has the instance itself. The loop skips it, so that a warp spends no turn on it.
    for (uint n = 0; is_clear; n++) {
        int other = instance;
        for (; n < outside->bounds + own; n++) {
            other = g->lists[n + (n < own ? inside->first_bound : outside->first_bound - own)];
            if (other != instance) break;
        }
        if (other == instance) break;
        is_clear = !is_label_grid(g, other) && is_clear_point(g, other, face->point, 2 * face->far);
    }
    return is_clear;
}

// A grid's surface lies between its labelled voxels and the rest.
INLINE void cross_labels(const Geometry *g, const int instance, const Sides *sides,
                         const int volume, Face *face) {
    const Instance s = g->instances[instance];
    const Primitive primitive = g->primitives[instance];
    const float3 far = point_in_body(&s, along(face->point, -face->far, face->normal));
    const int label = label_at(g, &primitive, floor(far));
    face->before = sides->outside;
    face->beyond = label ? place_of(g, sides->inside.volume + label - 1) : sides->outside;
    if (label && volume != sides->outside.volume && volume != DOMAIN_VOLUME) face->surface = NONE;
}

// Returns whether the face needs no probe. The ray came from `volume`, which the parts name `host`.
INLINE bool settle_lone_face(const Geometry *g, const Hit *hit, const int volume, const int host,
                             Face *face) {
    if (!(face->room > 4 * face->far)) return false;
    const Sides sides = g->sides[side_of(g, hit)];
    const Volume outside = g->volumes[sides.outside.volume],
                 inside = g->volumes[sides.inside.volume];
    const bool is_grid = is_label_grid(g, hit->instance);
    if (sides.formula || host != (is_grid ? sides.outside.volume : face->before.volume) ||
        !is_clear_of_others(g, hit->instance, &outside, &inside, face))
        return false;
    if (is_grid) cross_labels(g, hit->instance, &sides, volume, face);
    return true;
}
