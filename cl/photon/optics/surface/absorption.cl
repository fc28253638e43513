// Absorption: the photon ends on the surface.
//
// Expects:
//   SURFACE_ABSORBED: a history bit

#include "photon/vector.cl"

INLINE uint absorption_ending(void) { return SURFACE_ABSORBED; }
