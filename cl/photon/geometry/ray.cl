// A ray, and the result of tracing it.

#include "photon/vector.cl"

typedef struct {
    float3 origin;
    float3 direction;
    float3 inverse;
    float3 shear[2];  // project a vector onto a plane in which the ray is a point
    uint octant;      // in each byte: 4, 2 and 1 for the axes along which the ray does not descend
} Ray;

typedef struct {
    float distance;
    int triangle;  // its index in the BVH's order, or -1
    int instance;
    float limit;          // an upper bound on the true distance of the nearest hit
    float entering;       // a lower bound on the distance of any front face
    float leaving;        // a lower bound on the distance of any back face
    bool ends_near_face;  // the ray ends within the rounding error of a triangle
} Hit;

// The triangles that a ray crosses, for a caller that needs more than the nearest.
#define MAX_CROSSINGS 6
typedef struct {
    int count;
    int triangle[MAX_CROSSINGS], instance[MAX_CROSSINGS];
    bool entering[MAX_CROSSINGS];
} Crossings;

// Whether rounding may have put a front face and a back face in the wrong order, as on a
// silhouette.
INLINE bool is_ambiguous(const Hit *hit) {
    return hit->triangle >= 0 && fmax(hit->entering, hit->leaving) <= hit->limit;
}

INLINE Ray make_ray(const float3 origin, const float3 d) {
    const float3 inverse = 1 / copysign(fmax(fabs(d), 1e-20f), d), size = fabs(d);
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
