// What happens to a photon at a face or at a wall of the domain: the surface acts on it, and it
// leaves on one side or ends.
//
// Expects:
//   DETECTED, SURFACE_ABSORBED, ESCAPED, SPECULAR: history bits
//   BORDERS: whether any volume has a skin or a border, or is sensitive
//   FINITE_WORLD: whether a photon that leaves all volumes has escaped
//   SURROUNDING: the material around all bodies
//   SMOOTH: whether any mesh has smooth normals

#include "photon/geometry/borders.cl"
#include "photon/geometry/domain.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/scene.cl"
#include "photon/geometry/volumes.cl"
#include "photon/optics/direction.cl"
#include "photon/optics/surface/acceptance.cl"
#include "photon/optics/surface/dispatch.cl"
#include "photon/optics/surface/fresnel.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

INLINE void enter(Photon *p, const Place place) {
    p->volume = place.volume;
    p->medium = place.medium;
}

// Lets the surface between the photon's place and another act on it, and returns the side of
// `normal` that it is then on. `surface` is that of a part, if any has one there.
INLINE float cross_boundary(const World *w, Photon *p, WavelengthBin *bin, const float index,
                            const Place beyond, int surface, const float3 normal, const uint4 bits) {
    const bool changes_volume = beyond.volume != p->volume;
    bool is_sensitive = false;
    int solid_beyond = NONE;
    if (BORDERS && changes_volume) {
        const VolumeOptics from = w->geometry.volume_optics[p->volume],
                           to = w->geometry.volume_optics[beyond.volume];
        is_sensitive = to.is_sensitive && to.solid != from.solid;
        solid_beyond = to.solid;
        if (surface == NONE) {
            surface = surface_between(&w->geometry, &from, &to);
            if (surface != NONE) p->solid = to.solid != NONE ? to.solid : from.solid;
        }
    }
    const bool escapes = FINITE_WORLD && beyond.volume == WORLD_VOLUME;
    if (escapes || (changes_volume && is_opaque(&w->optics, p->medium))) {
        p->history |= escapes ? ESCAPED : SURFACE_ABSORBED;
        return ON_FACE;
    }
    const Thresholds thresholds =
        thresholds_at(&w->optics, surface, *bin, -fma_dot(p->direction, normal));
    const SurfaceHit hit = {surface, beyond.medium, index, normal, bits, w->seed};
    const float3 incident = p->direction;
    float side = apply_surface(&w->optics, &hit, &thresholds, p, bin);
    if (side < 0 && (is_sensitive || (changes_volume && is_opaque(&w->optics, beyond.medium)))) {
        p->history |= is_sensitive ? DETECTED : SURFACE_ABSORBED;
        if (is_sensitive) p->solid = solid_beyond;
        side = ON_FACE;
    }
    if (p->history & DETECTED && !accepts(&w->optics, &hit, p->solid, incident))
        p->history ^= DETECTED | SURFACE_ABSORBED;
    return side;
}

INLINE Place place_past(const World *w, const Face *face) {
    const float3 point = along(face->point, -w->domain.margin / 2, face->normal);
    return ambient_place(&w->domain, face->beyond, point);
}

// The photon has already been moved to the face. `index` is the refractive index on its side.
INLINE void meet_face(const World *w, Photon *p, WavelengthBin *bin, const float index,
                      const Face *face, const uint4 bits) {
    if (!face->is_hidden) {
        p->triangle = face->triangle;
        p->solid = face->solid;
    }
    const Place beyond = place_past(w, face);
    const float3 normal =
        SMOOTH && fma_dot(p->direction, face->shading) < 0 ? face->shading : face->normal;
    const float side = cross_boundary(w, p, bin, index, beyond, face->surface, normal, bits);
    // A smooth normal may send the photon to the wrong side of the triangle itself.
    if (SMOOTH && side * fma_dot(p->direction, face->normal) < 0) {
        set_direction(p, mirrored(p->direction, face->normal),
                      mirrored(p->polarization, face->normal));
    }
    if (side < 0) enter(p, beyond);
    p->position = leave_face(face, side);
}

INLINE void meet_wall(const World *w, Photon *p, const WavelengthBin bin, const float index,
                      const float3 normal, const uint4 bits) {
    const Place beyond = p->volume == WORLD_VOLUME ? (Place){DOMAIN_VOLUME, w->domain.medium}
                                                   : (Place){WORLD_VOLUME, SURROUNDING};
    const float ratio = ratio_of(index, index_in(&w->optics, beyond.medium, bin, p->position));
    // A curved ray may have turned parallel to the wall by now.
    const bool faces = fma_dot(p->direction, normal) < 0;
    if (faces && (is_opaque(&w->optics, p->medium) || is_opaque(&w->optics, beyond.medium))) {
        p->history |= SURFACE_ABSORBED;
    } else if (faces && ratio != 1 && fresnel_reflect(p, normal, ratio, bits)) {
        p->history |= SPECULAR;
    } else if (faces) {
        enter(p, beyond);
    }
}
