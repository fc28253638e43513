// A scene as kernels see it, and the face at which a ray ends.

// What lies on either side of one part of one solid. The first three are indices into the tables.
typedef struct {
    int inside;
    int outside;
    int surface;
    float contact;  // other parts that are this near share its face; zero if it touches none
    float volume;   // of two flush parts the smaller is inside; negative if it names no material
} Sides;

// What a material or a surface has beside its tables. Distributions are places in the pool.
typedef struct {
    uint spectrum;  // of re-emission
    uint delay;
    uint angles;
    int angle_count;
    float roughness;
    float light_yield;  // of scintillation, per MeV
    float birks;        // metres per MeV
    uint flash_spectrum;
    uint flash_delay;
    float electrons;         // the density times Z / A, in mol/cm^3
    float excitation;        // MeV
    float radiation_length;  // metres
    float anisotropy;        // of Henyey and Greenstein's phase function,
    uint phase;              // unless this is a table of the cosine, and not UINT_MAX
    uint voxels;             // where its grid starts; zero if it does not vary
} Traits;

#define WORLD_PARAMETERS                                                                          \
    GEOMETRY_PARAMETERS, global const Facet *restrict facets, global const Sides *restrict sides, \
        global const float *restrict knots, const uint intervals,                                 \
        global const float8 *restrict tables, global const Traits *restrict traits,               \
        global const float *restrict pool, global const float4 *restrict voxels, const float8 box, \
        const int scene, const ulong seed
#define WORLD                                                                \
    {GEOMETRY, facets, sides, knots, intervals, tables, traits, pool, voxels, \
     {box.s012, box.s456, (int)box.s3, box.s7}, seed}
#define VOLUMES (DOMAIN || VARYING)

typedef struct {
    Geometry geometry;
    global const Facet *facets;
    global const Sides *sides;
    global const float *knots;
    uint intervals;
    global const float8 *tables;
    global const Traits *traits;
    global const float *pool;
    global const float4 *voxels;
    Domain domain;
    ulong seed;
} World;

// The boundary that a ray has met.
typedef struct {
    int before, beyond, surface;
    int solid, triangle;  // as users number them
    float3 normal;        // toward the ray
    int instance, slot;
    float3 point;  // in the body's frame
    float facing;  // 1 if the ray met the triangle's front, and -1 if its back
    float gap;     // how far a photon must start from a shared face; zero for any other
} Face;

INLINE float4 table_at(const World *w, const int table, const Colour colour) {
    return look_up(w->tables, w->intervals, table, colour);
}

INLINE Medium medium_at(const World *w, const int medium, const Colour colour) {
    const float4 values = table_at(w, medium, colour);
    Medium own = medium_of(values);
    // A table of the extinction coefficient k holds -4 pi k in place of the length of absorption.
    if (K_TABLES && values.z <= 0) {
        global const float *ends = w->knots + colour.interval;
        own.absorption = fabs(values.z) / fma(ends[1] - ends[0], colour.share, ends[0]);
    }
    return own;
}

INLINE Voxels voxels_of(const World *w, const int medium) {
    return voxels_at(w->voxels + w->traits[medium].voxels);
}

INLINE float index_in(const World *w, const int medium, const Colour colour, const float3 point) {
    const float own = medium_at(w, medium, colour).index;
    if (!BENDING || !w->traits[medium].voxels) return own;
    const Voxels voxels = voxels_of(w, medium);
    return own + index_field(&voxels, point).w;
}

INLINE uint side_of(const World *w, const Hit *hit) {
    return w->geometry.instances[hit->instance].first_side + w->facets[hit->triangle].part;
}

// A photon that has only just been made is in whatever faces it on the first triangle ahead.
INLINE int medium_before(const World *w, const Hit *hit) {
    if (hit->triangle < 0) return SURROUNDING;
    global const Sides *sides = w->sides + side_of(w, hit);
    return hit->entering < hit->leaving ? sides->outside : sides->inside;
}

INLINE Face face_with(const World *w, const float3 origin, const float3 direction, const Hit *hit,
                      const bool front) {
    const Instance solid = w->geometry.instances[hit->instance];
    const Triangle triangle = w->geometry.triangles[hit->triangle];
    global const Sides *sides = w->sides + side_of(w, hit);
    const float facing = front ? 1 : -1;
    const Face face = {
        front ? sides->outside : sides->inside,
        front ? sides->inside : sides->outside,
        sides->surface,
        solid.solid,
        w->facets[hit->triangle].number,
        facing * out_of_body(&solid, normal_of(&triangle)),
        hit->instance,
        hit->triangle,
        landing(&solid, &triangle, origin, direction, hit->distance),
        facing,
        0,
    };
    return face;
}

INLINE Face face_of(const World *w, const float3 origin, const float3 direction, const Hit *hit) {
    return face_with(w, origin, direction, hit, hit->entering < hit->leaving);
}

// Where a photon starts from a face. `side` is 1 toward the ray, -1 beyond, and 0 on the face.
INLINE float3 leave(const World *w, const Face *face, const float side) {
    const Instance solid = w->geometry.instances[face->instance];
    if (TOUCHING && face->gap > 0) {
        const float3 on_face = position_of(&solid) + out_of_body(&solid, face->point);
        return along(on_face, side * face->gap, face->normal);
    }
    const Triangle triangle = w->geometry.triangles[face->slot];
    return departure(&solid, &triangle, w->facets[face->slot].margin, face->point,
                     side * face->facing);
}

// Whether other parts lie on the face that was hit. If so, `face` is all of them as one boundary.
//
// A short ray along the normal finds the parts that are left and entered there, in whatever order
// rounding has put them. The photon is then started from one of that ray's two ends.
INLINE bool find_shared(const World *w, const float3 origin, const float3 direction, const Hit *hit,
                        Face *face) {
    if (hit->triangle < 0 || w->sides[side_of(w, hit)].contact == 0) return false;
    const Instance solid = w->geometry.instances[hit->instance];
    const Triangle triangle = w->geometry.triangles[hit->triangle];
    const bool front = inner(out_of_body(&solid, normal_of(&triangle)), direction) < 0;
    *face = face_with(w, origin, direction, hit, front);
    // Inside the triangle's rim, no face of its own body is in that ray's way.
    face->gap = w->sides[side_of(w, hit)].contact;
    face->point = inset(&triangle, w->facets[hit->triangle].margin, face->point);

    Crossings found = {0};
    trace_all(&w->geometry, leave(w, face, 1), -face->normal, 2 * face->gap, false, &found);
    // Of the parts that are left (0) and entered (1): the smallest, the largest, the first coated.
    int innermost[2] = {NONE, NONE}, outermost[2] = {NONE, NONE}, coated[2] = {NONE, NONE};
    uint sides[MOST_CROSSINGS];
    float volumes[MOST_CROSSINGS];
    bool shared = false;
    for (int n = 0; n < found.count; n++) {
        const Hit crossing = {0, found.triangle[n], found.instance[n]};
        sides[n] = side_of(w, &crossing);
        shared |= sides[n] != sides[0];
        const float volume = volumes[n] = w->sides[sides[n]].volume;
        const int way = found.entering[n];
        if (w->sides[sides[n]].surface != NONE) {
            if (coated[way] == NONE || fabs(volume) < fabs(volumes[coated[way]])) coated[way] = n;
        }
        if (volume < 0) continue;
        if (innermost[way] == NONE || volume < volumes[innermost[way]]) innermost[way] = n;
        if (outermost[way] == NONE || volume > volumes[outermost[way]]) outermost[way] = n;
    }
    if (!shared) return false;

    if (innermost[0] != NONE || innermost[1] != NONE) {
        face->before = innermost[0] != NONE ? w->sides[sides[innermost[0]]].inside
                                            : w->sides[sides[outermost[1]]].outside;
        face->beyond = innermost[1] != NONE ? w->sides[sides[innermost[1]]].inside
                                            : w->sides[sides[outermost[0]]].outside;
    }
    const int met = coated[1] != NONE ? coated[1] : coated[0] != NONE ? coated[0] : 0;
    face->surface = w->sides[sides[met]].surface;
    face->solid = w->geometry.instances[found.instance[met]].solid;
    face->triangle = w->facets[found.triangle[met]].number;
    return true;
}

// The first face along a ray, for work in which a rare mistake at an edge costs nothing.
INLINE bool first_face(const World *w, const float3 origin, const float3 direction,
                       const float reach, Face *face, float *distance) {
    const Hit hit = trace(&w->geometry, origin, direction, reach, false);
    *distance = hit.distance;
    if (hit.triangle < 0) return false;
    if (!(TOUCHING && find_shared(w, origin, direction, &hit, face))) {
        *face = face_of(w, origin, direction, &hit);
    }
    return true;
}

// No axis or diagonal, so that a ray along it is unlikely to run along a face.
#define LOOKOUT (float3)(0.8017837f, 0.5371941f, 0.2618693f)

INLINE int medium_around(const World *w, const float3 point) {
    Face face;
    float distance;
    const bool sees = first_face(w, point, LOOKOUT, INFINITY, &face, &distance);
    return ambient(&w->domain, sees ? face.before : SURROUNDING, point);
}
