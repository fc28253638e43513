// The triangle primitive: its normal, its error bound and its intersection with a ray.
//
// The test is watertight, as in Woop, Benthin and Wald, J. Comput. Graph. Tech. 2, 65 (2013). No
// tolerance is a fixed length: each is a bound on rounding, a multiple of ROUNDING times a
// coordinate.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance

#include "photon/geometry/instances.cl"
#include "photon/geometry/ray.cl"
#include "photon/vector.cl"

INLINE float3 normal_of(const Triangle *t) { return (float3)(t->a.w, t->b.w, t->c.w); }

// The distance from a triangle's plane beyond which a point's side is certain. Bounding each axis
// separately keeps it small for thin layers.
INLINE float error_bound(const Triangle *t, const float transform_extent) {
    const float3 largest = fmax(fabs(t->a.xyz), fmax(fabs(t->b.xyz), fabs(t->c.xyz)));
    return ROUNDING * (fma_dot(fabs(normal_of(t)), largest) + transform_extent);
}

// Whether the point at `reach` along the ray is too close to the triangle to start a ray from.
INLINE bool ends_near_triangle(const Triangle *t, const Ray *ray, const float reach,
                               const float gap, const float transform_extent) {
    const float3 rounded = along(fabs(t->a.xyz - ray->origin), reach, fabs(ray->direction));
    const float error =
        fma(ROUNDING, fma_dot(fabs(normal_of(t)), rounded), error_bound(t, transform_extent));
    const float3 end = along(ray->origin, reach, ray->direction);
    const float3 low = fmin(t->a.xyz, fmin(t->b.xyz, t->c.xyz)),
                 high = fmax(t->a.xyz, fmax(t->b.xyz, t->c.xyz));
    const float3 outside = fmax(low - end, end - high) - ROUNDING * (rounded + fabs(end));
    return gap <= error && fmax(outside.x, fmax(outside.y, outside.z)) <= error;
}

INLINE void intersect_triangle(const Geometry *g, const int slot, const int instance,
                               const Ray *ray, const float reach, const bool check_end, Hit *hit,
                               Crossings *all) {
    const Triangle t = g->triangles[slot];
    const float3 a = t.a.xyz - ray->origin, b = t.b.xyz - ray->origin, c = t.c.xyz - ray->origin;
    const float height = fma_dot(normal_of(&t), a), cosine = fma_dot(normal_of(&t), ray->direction);
    if (check_end) {
        const float gap = fabs(fma(-reach, cosine, height));
        if (gap <= 8 * ROUNDING * (g->extent + reach)) {
            hit->ends_near_face |=
                ends_near_triangle(&t, ray, reach, gap, g->instances[instance].transform_extent);
        }
    }

    // A vertex projects to the same point for every triangle that shares it, and without fma an
    // edge function only changes sign between the edge's two triangles. So no ray slips between
    // them.
    const float3 x =
        (float3)(fma_dot(a, ray->shear[0]), fma_dot(b, ray->shear[0]), fma_dot(c, ray->shear[0]));
    const float3 y =
        (float3)(fma_dot(a, ray->shear[1]), fma_dot(b, ray->shear[1]), fma_dot(c, ray->shear[1]));
    const float3 areas = x * y.yzx - y * x.yzx;
    const bool negative = fmin(areas.x, fmin(areas.y, areas.z)) < 0;
    const bool positive = fmax(areas.x, fmax(areas.y, areas.z)) > 0;
    if (negative == positive) return;

    // At grazing incidence the plane gives a poor distance, so the corners bound it.
    const float3 depths = (float3)(fma_dot(a, ray->direction), fma_dot(b, ray->direction),
                                   fma_dot(c, ray->direction));
    const float first = fmin(depths.x, fmin(depths.y, depths.z)),
                last = fmax(depths.x, fmax(depths.y, depths.z));
    const float secant = 1 / cosine, distance = fmin(fmax(height * secant, first), last);
    if (!(distance > 0 && distance < reach)) return;
    if (all) {
        if (all->count == MAX_CROSSINGS) return;
        all->triangle[all->count] = slot;
        all->instance[all->count] = instance;
        all->entering[all->count++] = cosine < 0;
        return;
    }

    const float3 rounded = along(fabs(a), distance, fabs(ray->direction));
    const float error = fmin(fma_dot(fabs(normal_of(&t)), rounded) * fabs(secant) * ROUNDING,
                             fma(ROUNDING, distance, last - first));
    hit->limit = fmin(hit->limit, distance + error);
    if (cosine < ROUNDING) hit->entering = fmin(hit->entering, distance - error);
    if (cosine > -ROUNDING) hit->leaving = fmin(hit->leaving, distance - error);
    if (distance < hit->distance) {
        hit->distance = distance;
        hit->triangle = slot;
        hit->instance = instance;
    }
}
