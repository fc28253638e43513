// The Kutta condition for a wall that slips: the flow leaves a sharp convex edge along the face
// that leads to it, and does not follow the wall round it.
//
// Links carry a part of the flow along a slipping wall, and release it where the slip ends. If it
// ended at once, the few links that happen to lie there would turn the flow by several degrees,
// either way. So the slip across an edge tapers off linearly, from EDGE_REACH cells before the edge
// to as many beyond it.
//
// Expects:
//   EDGE_REACH: the distance within which an element knows of an edge, in cells

#include "lattice/boundary/wall_element.cl"

// A sharp convex edge of an element's face. Each element has room for two, which are all zero
// beyond its `edge_count`.
typedef struct {
    float away[3];   // the way along the face that leads away from it
    float distance;  // how far the cell's centre lies along that way
    float cosine;    // of the angle by which the surface turns
} WallEdge;

// The slip of an element near an edge, in the plane of the face that the flow follows.
INLINE float3 slip_at_edges(const WallElement *e, global const WallEdge *edges,
                            const float3 velocity, float3 slip) {
    const float3 normal = vload3(0, e->normal);
    float3 followed = normal, away[2];
    float distance[2];
    UNROLL for (int k = 1; k >= 0; k--) {
        away[k] = vload3(0, edges[k].away);
        distance[k] = edges[k].distance;
        const float cosine = edges[k].cosine, sine = sqrt(fmax(1 - cosine * cosine, 0.0f));
        const float3 other_normal = cosine * normal - sine * away[k];
        const float3 other_away = -sine * normal - cosine * away[k];
        const float3 centre = distance[k] * away[k] + e->distance * normal;
        // A cell in the stream that has left the other face belongs to that face, whichever of the
        // two its links happen to meet.
        const bool is_in_stream =
            dot(centre, other_normal) > 0 && dot(velocity, away[k] - other_away) > 0;
        if (k < e->edge_count && is_in_stream) {
            followed = other_normal;
            away[k] = other_away;
            distance[k] = dot(centre, other_away);
        }
    }
    slip -= dot(slip, followed) * followed;
    UNROLL for (int k = 0; k < 2; k++) {
        // No slip leads away from an edge.
        const float leaving = dot(slip, away[k]);
        const float kept = leaving > 0 ? 0 : clamp((1 + distance[k] / EDGE_REACH) / 2, 0.0f, 1.0f);
        slip -= (1 - kept) * leaving * away[k];
    }
    return slip;
}
