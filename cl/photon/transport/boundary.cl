// What happens to a photon at a face: the surface acts on it, and it leaves on one side or ends.
//
// Expects:
//   ABORTED: a history bit
//   SURROUNDING: the material around all bodies
//   DOMAIN: whether the scene has a domain

#include "photon/geometry/domain.cl"
#include "photon/geometry/face.cl"
#include "photon/geometry/scene.cl"
#include "photon/optics/surface/dispatch.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The photon has already been moved to the face. `index` is the refractive index on its side.
INLINE void meet_surface(const World *w, Photon *p, WavelengthBin *bin, const float index,
                         const Face *face, const uint4 bits) {
    p->triangle = face->triangle;
    p->solid = face->solid;
    const float3 normal = face->normal;
    const Thresholds thresholds =
        thresholds_at(&w->optics, face->surface, *bin, -fma_dot(p->direction, normal));
    const int beyond =
        ambient_medium(&w->domain, face->beyond, along(p->position, -w->domain.margin / 2, normal));
    const bool in_domain = DOMAIN && p->medium == w->domain.medium;
    float side = ON_FACE;
    if ((in_domain ? SURROUNDING : p->medium) != face->before) {
        // The face disagrees about the material that the photon is in.
        p->history |= ABORTED;
    } else {
        const SurfaceHit hit = {face->surface, beyond, index, normal, bits, w->seed};
        side = apply_surface(&w->optics, &hit, &thresholds, p, bin);
    }
    if (side < 0) p->medium = beyond;
    p->position = leave_face(w, face, side);
}
