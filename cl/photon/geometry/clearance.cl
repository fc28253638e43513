// How far from a face a ray must start for its side to be certain. Distances are in units of the
// face's error bound, which bounds the rounding error of a distance to it.
//
// A photon is let into a gap only if it can bounce there, since OFFSET + NEAR_CLEARANCE is the
// least of the sums that open a gap.
//
// Expects:
//   PROBING: whether faces are examined by probe.cl

// A photon leaves a face from a point this far off it.
#define OFFSET 2.0f
// That point needs this distance from every face, on the side that the photon came from.
#define NEAR_CLEARANCE 1.0f
// It needs this on the far side, and so does a new photon.
#define FAR_CLEARANCE 1.5f
// A ray that stays this near to a face runs along it.
#define ALONG_FACE 0.75f
// A photon scatters no nearer to a face than this, but flies on.
#define END_CLEARANCE (PROBING ? 2.0f : 1.0f)
