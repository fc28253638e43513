// Moves a point of a triangle away from its edges, so that a ray which starts off that point is
// clear of the neighbours too. On a sliver that could move it far, so slivers take a probe instead.

#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/triangle.cl"
#include "photon/vector.cl"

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
