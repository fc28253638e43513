// Detection: the photon ends on the surface as a hit.
//
// Expects:
//   DETECTED: a history bit

#include "photon/vector.cl"

INLINE uint detection_ending(void) { return DETECTED; }
