// The triangles of the mesh primitive: their error bounds, distances and intersections with rays.
//
// The test is watertight, as in Woop, Benthin and Wald, J. Comput. Graph. Tech. 2, 65 (2013). No
// tolerance is a fixed length: each is a bound on rounding, a multiple of ROUNDING times a
// coordinate.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   PROBING: whether faces are examined by probe.cl
//   SEAMS: whether rounding may leave a crack between parts that touch

#include "photon/geometry/clearance.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/ray.cl"
#include "photon/vector.cl"

INLINE float3 normal_of(const Triangle *t) { return (float3)(t->a.w, t->b.w, t->c.w); }

INLINE float3 dots(const float3 a, const float3 b, const float3 c, const float3 v) {
    return (float3)(fma_dot(a, v), fma_dot(b, v), fma_dot(c, v));
}

INLINE float3 largest_of(const Triangle *t) {
    return fmax(fabs(t->a.xyz), fmax(fabs(t->b.xyz), fabs(t->c.xyz)));
}

// The distance from a triangle's plane beyond which a point's side is certain. Bounding each axis
// separately keeps it small for thin layers.
INLINE float error_bound(const Triangle *t, const float transform_extent) {
    return ROUNDING * (fma_dot(fabs(normal_of(t)), largest_of(t)) + transform_extent);
}

// The distance from a triangle's box to a point, along the axis on which it is greatest.
INLINE float outside_box(const Triangle *t, const float3 point, const float3 tolerance) {
    const float3 low = fmin(t->a.xyz, fmin(t->b.xyz, t->c.xyz)),
                 high = fmax(t->a.xyz, fmax(t->b.xyz, t->c.xyz));
    const float3 outside = fmax(low - point, point - high) - tolerance;
    return fmax(outside.x, fmax(outside.y, outside.z));
}

// How far a point's projection lies inside the triangle's nearest edge, which is negative outside.
// Each edge is moved outward by `tolerance` along each axis.
INLINE float inside_edges(const Triangle *t, const float3 point, const float3 tolerance) {
    const float3 corners[3] = {t->a.xyz, t->b.xyz, t->c.xyz};
    float least = INFINITY;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const float3 inward = fma_cross(normal_of(t), corners[(k + 1) % 3] - corners[k]);
        const float height = fma_dot(inward, point - corners[k]) + fma_dot(fabs(inward), tolerance);
        least = fmin(least, height * rsqrt(fma_dot(inward, inward)));
    }
    return least;
}

// Whether a point that is near the triangle's plane is near the triangle itself. The box alone
// would not do for a tilted sliver, nor would the edges beyond its tip.
INLINE bool is_beside(const Triangle *t, const float3 point, const float3 tolerance) {
    return outside_box(t, point, tolerance) <= 0 && inside_edges(t, point, tolerance) >= 0;
}

// A lower bound on the distance from a point to the triangle.
INLINE float triangle_safety(const Triangle *t, const float3 point) {
    const float height = fma_dot(normal_of(t), point - t->a.xyz);
    const float aside = fmin(inside_edges(t, point, (float3)0), 0.0f);
    return fmax(sqrt(fma(height, height, aside * aside)), outside_box(t, point, (float3)0));
}

// Whether the point at `reach` along the ray is too close to the triangle to start a ray from.
INLINE bool ends_near_triangle(const Triangle *t, const Ray *ray, const float reach,
                               const float gap, const float transform_extent) {
    const float3 rounded = along(fabs(t->a.xyz - ray->origin), reach, fabs(ray->direction));
    const float error = fma(ROUNDING, fma_dot(fabs(normal_of(t)), rounded),
                            END_CLEARANCE * error_bound(t, transform_extent));
    const float3 end = along(ray->origin, reach, ray->direction);
    const float3 tolerance = fma(rounded + fabs(end), ROUNDING, error);
    if (!(gap <= error)) return false;
    return PROBING ? is_beside(t, end, tolerance) : outside_box(t, end, tolerance) <= 0;
}

// A distance within `reach` at which a ray runs over the triangle in its plane, or infinity.
INLINE float seam_at(const Triangle *t, const Ray *ray, const float reach,
                     const float transform_extent) {
    const float3 a = t->a.xyz - ray->origin, b = t->b.xyz - ray->origin, c = t->c.xyz - ray->origin;
    const float3 sides = dots(a, b, c, fma_cross(normal_of(t), ray->direction));
    const float3 depths = fmin(fmax(dots(a, b, c, ray->direction), 0.0f), reach);
    const float middle = fma_dot(depths, (float3)(1 / 3.0f));
    const float3 point = along(ray->origin, middle, ray->direction);
    const bool is_near = fabs(fma_dot(normal_of(t), point - t->a.xyz)) <
                         ALONG_FACE * error_bound(t, transform_extent);
    return is_near && middle > 0 && any(sides <= 0) && any(sides >= 0) ? middle : INFINITY;
}

// Returns 1 if the ray's line enters through the triangle, -1 if it leaves, and 0 if it misses.
// Exactly one of the triangles around an edge or a vertex counts, since the signs are exact and
// ties are broken by a symbolic perturbation. So the sum over a closed mesh is its winding number.
INLINE int crossing_sense(const Triangle *t, const Ray *ray, float *distance) {
    const float3 a = t->a.xyz - ray->origin, b = t->b.xyz - ray->origin, c = t->c.xyz - ray->origin;
    const float3 x = dots(a, b, c, ray->shear[0]), y = dots(a, b, c, ray->shear[1]);
    const float3 product = y * x.yzx;
    const float3 areas = fma(x, y.yzx, -product) - fma(y, x.yzx, -product);
    const float3 signs = areas != 0 ? areas : y != y.yzx ? y - y.yzx : x.yzx - x;
    const bool positive = all(signs > 0);
    if (!positive && !all(signs < 0)) return 0;
    const float3 weights = areas.yzx / (areas.x + areas.y + areas.z);
    *distance = fma_dot(weights, dots(a, b, c, ray->direction));
    const float handedness = fma_dot(fma_cross(ray->shear[0], ray->shear[1]), ray->direction);
    return positive == (handedness > 0) ? -1 : 1;
}

// The ray's end is checked if it is within `end_zone` of the triangle's plane.
INLINE void intersect_triangle(const Geometry *g, const int slot, const int instance,
                               const Ray *ray, const float reach, const float end_zone, Hit *hit) {
    const Triangle t = g->triangles[slot];
    const float3 a = t.a.xyz - ray->origin, b = t.b.xyz - ray->origin, c = t.c.xyz - ray->origin;
    const float height = fma_dot(normal_of(&t), a), cosine = fma_dot(normal_of(&t), ray->direction);
    const float gap = fabs(fma(-reach, cosine, height));
    if (gap <= end_zone) {
        hit->ends_near_face |=
            ends_near_triangle(&t, ray, reach, gap, g->instances[instance].transform_extent);
    }
    if (SEAMS && fabs(cosine) < GRAZING) {
        const float extent = g->instances[instance].transform_extent;
        hit->seam = fmin(hit->seam, seam_at(&t, ray, reach, extent));
    }

    // A vertex projects to the same point for every triangle that shares it, and without fma an
    // edge function only changes sign between the edge's two triangles. So no ray slips between
    // them.
    const float3 x = dots(a, b, c, ray->shear[0]), y = dots(a, b, c, ray->shear[1]);
    const float3 areas = x * y.yzx - y * x.yzx;
    const bool negative = fmin(areas.x, fmin(areas.y, areas.z)) < 0;
    const bool positive = fmax(areas.x, fmax(areas.y, areas.z)) > 0;
    if (negative == positive) return;

    // At grazing incidence the plane gives a poor distance, so the corners bound it.
    const float3 depths = dots(a, b, c, ray->direction);
    const float first = fmin(depths.x, fmin(depths.y, depths.z)),
                last = fmax(depths.x, fmax(depths.y, depths.z));
    const float secant = FAST_INVERSE(cosine);
    float distance = fmin(fmax(height * secant, first), last);
    // From an origin in the plane, only the edge functions tell whether the triangle lies ahead,
    // and nothing tells which of its sides the ray meets.
    const bool skims = fabs(cosine) < GRAZING && fabs(height) < error_bound(&t, 0);
    if (skims) distance = fma_dot(areas.yzx, depths) * FAST_INVERSE(areas.x + areas.y + areas.z);
    if (!(distance > 0 && distance < reach)) return;

    const float3 rounded = along(fabs(a), distance, fabs(ray->direction));
    const float error = fmin(fma_dot(fabs(normal_of(&t)), rounded) * fabs(secant) * ROUNDING,
                             fma(ROUNDING, distance, last - first));
    hit->limit = fmin(hit->limit, distance + error);
    if (skims | cosine < ROUNDING) hit->entering = fmin(hit->entering, distance - error);
    if (skims | cosine > -ROUNDING) hit->leaving = fmin(hit->leaving, distance - error);
    note_crossing(hit, distance, instance, slot);
}

// The normal of a smooth mesh, interpolated between those at the corners.
INLINE float3 shading_normal(const Triangle *t, global const float4 *normals, const float3 point) {
    const float3 a = t->a.xyz - point, b = t->b.xyz - point, c = t->c.xyz - point;
    const float3 areas =
        dots(fma_cross(b, c - b), fma_cross(c, a - c), fma_cross(a, b - a), normal_of(t));
    const float3 weights = fmax(areas, FLT_MIN), shares = weights / fma_dot(weights, (float3)1);
    return unit(along(along(shares.x * normals[0].xyz, shares.y, normals[1].xyz), shares.z,
                      normals[2].xyz));
}
