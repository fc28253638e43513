// Offsets the origin of a ray that leaves a triangle, so that it is clear of that triangle and of
// its neighbours whatever the rounding.

#include "photon/geometry/instances.cl"
#include "photon/geometry/triangle.cl"
#include "photon/vector.cl"

// The data of a triangle that is read only after a hit.
typedef struct {
    uint part;     // among its body's parts
    int number;    // among its body's triangles
    float margin;  // this far from the edges, an offset point is clear of the neighbours
    uint unused;
} TriangleInfo;

// The nearest point of the triangle that is at least `margin` from its edges, or the incentre if
// there is none.
INLINE float3 inset(const Triangle *t, const float margin, const float3 point) {
    const float3 normal = normal_of(t), corners[3] = {t->a.xyz, t->b.xyz, t->c.xyz};
    float lengths[3];
    bool clear = true;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const float3 from = corners[(k + 1) % 3], edge = corners[(k + 2) % 3] - from;
        lengths[k] = sqrt(fma_dot(edge, edge));
        clear &= fma_dot(fma_cross(edge, point - from), normal) >= margin * lengths[k];
    }
    if (clear) return point;

    const float3 ab = corners[1] - corners[0], ac = corners[2] - corners[0];
    const float perimeter = lengths[0] + lengths[1] + lengths[2];
    const float3 incentre =
        along(along(corners[0], lengths[1] / perimeter, ab), lengths[2] / perimeter, ac);
    const float shrink = fmin(1.0f, margin * perimeter / fabs(fma_dot(fma_cross(ab, ac), normal)));
    float3 nearest = incentre;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const float3 from = along(corners[k], shrink, incentre - corners[k]);
        const float3 edge = (1 - shrink) * (corners[(k + 1) % 3] - corners[k]);
        const float fraction =
            fmin(fmax(fma_dot(point - from, edge) / fma_dot(edge, edge), 0.0f), 1.0f);
        const float3 candidate = along(from, fraction, edge);
        if (fma_dot(candidate - point, candidate - point) <
            fma_dot(nearest - point, nearest - point)) {
            nearest = candidate;
        }
    }
    return nearest;
}

// The hit point in the body's frame, projected back onto its triangle.
INLINE float3 hit_point(const Instance *solid, const Triangle *t, const float3 origin,
                        const float3 direction, const float distance) {
    const float3 point =
        along(into_body(solid, origin - position_of(solid)), distance, into_body(solid, direction));
    return along(point, -fma_dot(normal_of(t), point - t->a.xyz), normal_of(t));
}

// The offset origin in the scene's frame. `side` is 1 in front of the triangle, -1 behind it, and 0
// on it.
INLINE float3 offset_origin(const Instance *solid, const Triangle *t, const float margin,
                            const float3 point, const float side) {
    const float3 start = side == 0 ? point : inset(t, margin, point);
    return position_of(solid) +
           out_of_body(solid, along(start, 2 * side * error_bound(t, solid->transform_extent),
                                    normal_of(t)));
}
