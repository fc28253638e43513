// The domain: an axis-aligned box in which another material replaces the surrounding one.
//
// Expects:
//   SURROUNDING: the material around all bodies
//   DOMAIN: whether the scene has a domain

#include "photon/vector.cl"

typedef struct {
    float3 low, high;
    int medium;
    float margin;  // a triangle within this distance of a wall counts as lying on it
} Domain;

// The material at a point that lies in `medium` as far as the bodies are concerned.
INLINE int ambient_medium(const Domain *domain, const int medium, const float3 point) {
    if (!DOMAIN || medium != SURROUNDING) return medium;
    return all(point >= domain->low && point <= domain->high) ? domain->medium : SURROUNDING;
}

// A segment that ends at such a point has met no wall, whatever the rounding.
INLINE bool is_well_inside(const Domain *domain, const float3 point) {
    const float3 clearance = fmin(point - domain->low, domain->high - point);
    return clearance.x > domain->margin & clearance.y > domain->margin &
           clearance.z > domain->margin;
}

// Returns the distance to the next wall. `normal` gets the wall's normal toward the ray, and
// `beyond` the distance past the wall within which a triangle still lies on it. The caller says
// whether the ray starts `inside`, since its rounded position cannot tell.
INLINE float next_wall(const Domain *domain, const bool inside, const float3 from,
                       const float3 direction, float3 *normal, float *beyond) {
    const float3 inverse = FAST_INVERSE(copysign(fmax(fabs(direction), 1e-20f), direction));
    const float3 a = (domain->low - from) * inverse, b = (domain->high - from) * inverse;
    const float3 near = fmin(a, b), far = fmax(a, b), walls = inside ? far : near;
    const float exit = fmin(far.x, fmin(far.y, far.z));
    const float distance = inside ? exit : fmax(near.x, fmax(near.y, near.z));
    const float3 axis = distance == walls.x   ? (float3)(1, 0, 0)
                        : distance == walls.y ? (float3)(0, 1, 0)
                                              : (float3)(0, 0, 1);
    *normal = -copysign(axis, inverse);
    *beyond = domain->margin * fmin(fma_dot(axis, fabs(inverse)), 1000.0f);
    const bool meets = inside || (distance > -*beyond && fmax(distance, 0.0f) + *beyond < exit);
    return meets ? fmax(distance, 0.0f) : INFINITY;
}
