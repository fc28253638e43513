// Where a photon leaves a surface from: clear of its triangle, and of the triangles next to it.

// What only a hit needs of a triangle.
typedef struct {
    uint part;     // among its body's parts
    int number;    // among its body's triangles
    float margin;  // this far from its edges, a point just off it is clear of any fold there
    uint unused;
} Facet;

// The nearest point of the triangle that is `margin` from its edges, or its incentre if none is.
INLINE float3 inset(const Triangle *t, const float margin, const float3 point) {
    const float3 normal = normal_of(t), corners[3] = {t->a.xyz, t->b.xyz, t->c.xyz};
    float lengths[3];
    bool clear = true;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const float3 from = corners[(k + 1) % 3], edge = corners[(k + 2) % 3] - from;
        lengths[k] = sqrt(inner(edge, edge));
        clear &= inner(outer(edge, point - from), normal) >= margin * lengths[k];
    }
    if (clear) return point;

    const float3 ab = corners[1] - corners[0], ac = corners[2] - corners[0];
    const float perimeter = lengths[0] + lengths[1] + lengths[2];
    const float3 incentre =
        along(along(corners[0], lengths[1] / perimeter, ab), lengths[2] / perimeter, ac);
    const float shrink = fmin(1.0f, margin * perimeter / fabs(inner(outer(ab, ac), normal)));
    float3 nearest = incentre;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const float3 from = along(corners[k], shrink, incentre - corners[k]);
        const float3 edge = (1 - shrink) * (corners[(k + 1) % 3] - corners[k]);
        const float share = fmin(fmax(inner(point - from, edge) / inner(edge, edge), 0.0f), 1.0f);
        const float3 candidate = along(from, share, edge);
        if (inner(candidate - point, candidate - point) < inner(nearest - point, nearest - point)) {
            nearest = candidate;
        }
    }
    return nearest;
}

// The point of a hit, in the body's frame, put back on its triangle.
INLINE float3 landing(const Instance *solid, const Triangle *t, const float3 origin,
                      const float3 direction, const float distance) {
    const float3 point =
        along(into_body(solid, origin - position_of(solid)), distance, into_body(solid, direction));
    return along(point, -inner(normal_of(t), point - t->a.xyz), normal_of(t));
}

// In the scene's frame. `side` is 1 in front of the triangle, -1 behind it, and 0 on it.
INLINE float3 departure(const Instance *solid, const Triangle *t, const float margin,
                        const float3 point, const float side) {
    const float3 start = side == 0 ? point : inset(t, margin, point);
    return position_of(solid) +
           out_of_body(solid, along(start, 2 * side * doubt_of(t, solid->slack), normal_of(t)));
}
