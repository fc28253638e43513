// The domain: an axis-aligned box in which another material replaces the surrounding one.
//
// Expects:
//   DOMAIN: whether the scene has a domain

#include "photon/arithmetic.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

typedef struct {
    float3 low, high;
    int medium;
    float margin;  // a face within this distance of a wall counts as lying on it
} Domain;

typedef struct {
    float3 low, high;
} Box;

// The place of a point that lies in `place` as far as the bodies are concerned.
INLINE Place ambient_place(const Domain *domain, const Place place, const float3 point) {
    const bool inside = DOMAIN && place.volume == WORLD_VOLUME &&
                        all(point >= domain->low && point <= domain->high);
    return inside ? (Place){DOMAIN_VOLUME, domain->medium} : place;
}

// A segment that ends at such a point has met no wall, whatever the rounding.
INLINE bool is_well_inside(const Domain *domain, const float3 point) {
    const float3 clearance = fmin(point - domain->low, domain->high - point);
    return clearance.x > domain->margin & clearance.y > domain->margin &
           clearance.z > domain->margin;
}

// A box around a point in which a segment meets no wall, whatever the rounding. Outside the domain
// it is the half-space beyond the farthest wall.
INLINE Box box_without_walls(const Domain *domain, const int volume, const float3 point) {
    const Box space = {(float3)-INFINITY, (float3)INFINITY};
    if (volume == DOMAIN_VOLUME)
        return (Box){domain->low + domain->margin, domain->high - domain->margin};
    if (volume != WORLD_VOLUME) return space;
    const float3 below = domain->low - point, above = point - domain->high;
    const float3 gaps = fmax(below, above);
    const float most = fmax(gaps.x, fmax(gaps.y, gaps.z));
    return (Box){above == most ? domain->high + domain->margin : space.low,
                 below == most ? domain->low - domain->margin : space.high};
}

INLINE bool is_in_box(const Box *box, const float3 point) {
    return point.x > box->low.x & point.y > box->low.y & point.z > box->low.z &
           point.x < box->high.x & point.y < box->high.y & point.z < box->high.z;
}

// Returns the distance to the next wall. `normal` gets the wall's normal toward the ray, and
// `beyond` the distance past the wall within which a face still lies on it. The caller says
// whether the ray starts `inside`, since its rounded position cannot tell.
INLINE float next_wall(const Domain *domain, const bool inside, const float3 from,
                       const float3 direction, float3 *normal, float *beyond) {
    const float3 inverse = inverse_of(direction);
    const float3 a = (domain->low - from) * inverse, b = (domain->high - from) * inverse;
    const float3 near = fmin(a, b), far = fmax(a, b), walls = inside ? far : near;
    const float exit = fmin(far.x, fmin(far.y, far.z));
    const float distance = inside ? exit : fmax(near.x, fmax(near.y, near.z));
    const float3 axis = axis_of(walls, distance);
    *normal = -copysign(axis, inverse);
    *beyond = domain->margin * fmin(fma_dot(axis, fabs(inverse)), 1000.0f);
    const bool meets = inside || (distance > -*beyond && fmax(distance, 0.0f) + *beyond < exit);
    return meets ? fmax(distance, 0.0f) : INFINITY;
}
