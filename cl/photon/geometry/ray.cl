// A ray, and the result of tracing it.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   DISTANT_RADII: from this many of its radii away, a shape is not resolved

#include "photon/arithmetic.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// A ray that is too far from a face flies this share of the way, and is traced again from there.
#define APPROACH 0.999f
// Below this cosine, rounding may decide on which side of a face a ray is.
#define GRAZING 0.01f
// In full turns. Its multiples spread evenly around a circle.
#define GOLDEN_ANGLE 0.381966f

typedef struct {
    float3 origin;
    float3 direction;
    float3 inverse;
    float3 shear[2];  // project a vector onto a plane in which the ray is a point
    uint octant;      // in each byte: 4, 2 and 1 for the axes along which the ray does not descend
} Ray;

typedef struct {
    float distance;
    int instance;    // or NONE
    int triangle;    // its index in the BVH's order, or NONE for an exact shape
    float limit;     // an upper bound on the true distance of the nearest hit
    float entering;  // a lower bound on the distance of any triangle's front
    float leaving;   // the same for any triangle's back
    float second;    // the distance of the next crossing, if it may be within `limit`
    float horizon;   // beyond this, something is too small to be seen from the ray's origin
    float seam;      // where it first runs along a face, and so may slip between two that touch
    bool ends_near_face;  // the ray ends within the rounding error of a face
} Hit;

INLINE Hit no_hit(const float reach) {
    const Hit hit = {reach,    NONE,     NONE,     reach,    INFINITY,
                     INFINITY, INFINITY, INFINITY, INFINITY, false};
    return hit;
}

INLINE void note_crossing(Hit *hit, const float distance, const int instance, const int triangle) {
    if (distance < hit->distance) {
        if (hit->instance != NONE) hit->second = hit->distance;
        hit->distance = distance;
        hit->instance = instance;
        hit->triangle = triangle;
    } else {
        hit->second = fmin(hit->second, distance);
    }
}

// `distances` are those of the crossing and of the next.
INLINE void note_exact_hit(Hit *hit, const float2 distances, const int instance) {
    note_crossing(hit, distances.x, instance, NONE);
    hit->second = fmin(hit->second, distances.y);
    hit->limit = fmin(hit->limit, fma(distances.x, 16 * ROUNDING, distances.x));
}

// Whether rounding may have put a front face and a back face in the wrong order, as on a
// silhouette.
INLINE bool is_ambiguous(const Hit *hit) {
    return hit->instance != NONE && fmax(hit->entering, hit->leaving) <= hit->limit;
}

// The distance that a ray must fly before it can resolve what lies within a sphere, or infinity if
// it already can or misses the sphere.
INLINE float horizon_for(const float3 center, const float radius, const float3 origin,
                         const float3 direction) {
    const float ahead = fma_dot(center - origin, direction);
    if (!(ahead > DISTANT_RADII * radius)) return INFINITY;
    const float3 aside = along(center - origin, -ahead, direction) * FAST_INVERSE(ahead);
    const float angle = fma(radius, FAST_INVERSE(ahead), 4 * ROUNDING);
    return fma_dot(aside, aside) > angle * angle ? INFINITY : fma(ahead, APPROACH, -2 * radius);
}

INLINE Ray make_ray(const float3 origin, const float3 d) {
    const float3 inverse = inverse_of(d), size = fabs(d);
    const bool by_x = size.x >= fmax(size.y, size.z), by_y = !by_x && size.y >= size.z;
    const float3 slope = -d * (by_x ? inverse.x : by_y ? inverse.y : inverse.z);
    const Ray ray = {
        origin,
        d,
        inverse,
        {by_x   ? (float3)(slope.y, 1, 0)
         : by_y ? (float3)(1, slope.x, 0)
                : (float3)(1, 0, slope.x),
         by_x   ? (float3)(slope.z, 0, 1)
         : by_y ? (float3)(0, slope.z, 1)
                : (float3)(0, 1, slope.y)},
        (inverse.x < 0 ? 0 : 0x04040404) | (inverse.y < 0 ? 0 : 0x02020202) |
            (inverse.z < 0 ? 0 : 0x01010101),
    };
    return ray;
}
