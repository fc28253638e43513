// Examines a short segment across a face. It tells whether rays may start from the segment's two
// ends, and which parts are left and entered between them. Any number of faces may coincide there,
// in whatever order rounding has put them. With no length, it finds the parts that hold a point.
//
// Expects:
//   ROUNDING: a bound on the relative rounding error of a distance
//   STACK_DEPTH: the entries of the traversal stack
//   MESHES: whether any primitive is a mesh
//   LISTED: whether some of many parts are tested in turn
//   BOOLEANS: whether any part is a boolean of primitives
//   THIN_LAYERS: whether any part is a THIN_LAYER
//   OVERLAPS: whether any volumes overlap
//   LABELS: whether any primitive is a label grid
//   LABELS_KIND: the kind of that primitive
//   END_OF_FORMULA: the last term of a formula, whose operators are negative too

#include "photon/geometry/boolean.cl"
#include "photon/geometry/box_query.cl"
#include "photon/geometry/clearance.cl"
#include "photon/geometry/instances.cl"
#include "photon/geometry/primitives/dispatch.cl"
#include "photon/geometry/primitives/primitive.cl"
#include "photon/geometry/primitives/triangle.cl"
#include "photon/geometry/ray.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

// Faces count as parallel from this cosine on.
#define PARALLEL 0.9f

typedef struct {
    float3 near, far;
    float3 normal;  // from `far` to `near`
    float length;
    float3 origin;  // of the ray that hit the face
    int instance;   // that the ray hit
    int host;       // the volume of that origin, or NONE
    bool locates;   // whether every part that holds `far` counts as entered
} Probe;

// A voxel with a label.
typedef struct {
    int side;  // its grid's part, or NONE
    int label;
    int solid;
} Voxel;

typedef struct {
    // The largest error bound of the faces too close to `near`, and to `far`, or zero if none is.
    float near_error, far_error;
    float3 far_normal;  // of that face
    float far_height;   // over it
    // A face is in the way that a longer probe would not pass, or the ray came from behind one.
    bool is_blocked;
    bool is_misplaced;  // whether `near` is known not to be in the ray's volume
    bool crosses;       // any part's face
    // Whether it is near the instance that the ray hit, and whether it crosses a face of that.
    bool nears_hit, crosses_hit;
    // Of the filled parts that are left (0) and entered (1), or NONE.
    int innermost[2], outermost[2];
    // With OVERLAPS, the innermost filled part that holds `near` (0) and `far` (1), or NONE.
    int holders[2];
    // The part whose surface applies: the innermost that is entered, or else that is left.
    int coated, coated_rank, solid, triangle;
    // The THIN_LAYER that is pierced, and the outermost one that is left or entered, or NONE.
    int pierced, passed;
    Voxel voxels[2];  // at `near` and at `far`
} Findings;

// How the probe passes one primitive.
typedef struct {
    int near, far;  // the regions
    bool crosses;   // it may also cross two faces of something thin
    int triangle;
} Passage;

INLINE void note_near_face(const Probe *probe, const float3 normal, const float2 heights,
                           const float error, const bool at_near, const bool at_far,
                           Findings *found) {
    if (at_near) found->near_error = fmax(found->near_error, error);
    if (at_far && error > found->far_error) {
        found->far_error = error;
        found->far_normal = normal;
        found->far_height = heights.y;
    }
    found->is_blocked |= (at_near || at_far) && fabs(fma_dot(normal, probe->normal)) < PARALLEL;
}

// A photon in a sharp wedge would pass through its other wall on the way to `near`.
INLINE void check_origin(const Probe *probe, const float3 normal, const float near_height,
                         const float error, Findings *found) {
    const float3 back = probe->origin - probe->near;
    const float height = near_height + fma_dot(normal, back);
    const float tolerance = fma(ROUNDING, fma_dot(fabs(normal), fabs(back)), 0.75f * error);
    found->is_blocked |= (near_height > 0 ? height : -height) < -tolerance;
}

// Returns false unless the proximity at the near end tells that at the far end. Within its room a
// face's curvature changes the distance by a sixteenth of an error bound at most.
INLINE bool extrapolate(const Proximity *near, const Probe *probe, Proximity *far) {
    *far = *near;
    far->distance += fma_dot(near->normal, probe->far - probe->near);
    far->region ^= (far->distance < 0) != (near->distance < 0);
    const bool is_flat =
        near->distance == INFINITY || probe->length * probe->length < near->room * near->error;
    return near->room > 2 * probe->length && is_flat;
}

// In a thin layer, rounding may make one face the nearest to both ends.
INLINE Passage exact_passage(const Geometry *g, const int instance, const Probe *probe,
                             const bool is_layer, Findings *found) {
    Proximity ends[2];
#pragma unroll
    for (int k = 0; k < 2; k++) {
        const float3 point = k ? probe->far : probe->near;
        if (!(LISTED && !LABELS && k && extrapolate(ends, probe, ends + 1)))
            ends[k] = proximity_to(g, instance, point, fabs(point), probe->length);
        const float clearance = k ? FAR_CLEARANCE : NEAR_CLEARANCE;
        const bool is_close = fabs(ends[k].distance) < clearance * ends[k].error;
        note_near_face(probe, ends[k].normal, (float2)ends[k].distance, ends[k].error,
                       is_close && !k, is_close && k, found);
    }
    const float cosine = fma_dot(ends[0].normal, probe->normal);
    const bool is_thin =
        fabs(cosine) > PARALLEL && fma_dot(ends[0].normal, ends[1].normal) < -PARALLEL;
    const bool between = ends[0].distance * cosine > 0 &&
                         ends[1].distance * fma_dot(ends[1].normal, probe->normal) < 0 &&
                         fabs(ends[0].distance) + fabs(ends[1].distance) < 1.5f * probe->length &&
                         (ends[0].region != ends[1].region || is_thin || is_layer);
    if (between) check_origin(probe, ends[0].normal, ends[0].distance, ends[0].error, found);
    const Passage passage = {ends[0].region, ends[1].region, between, NONE};
    return passage;
}

// For the triangles of one `part` of an instance. `next` gets the next part that is near. Without
// `by_winding` the regions tell only of a change.
INLINE Passage mesh_passage(const Geometry *g, const int instance, const uint part,
                            const Probe *probe, const bool by_winding, uint *next,
                            Findings *found) {
    const Instance s = g->instances[instance];
    const float3 near = point_in_body(&s, probe->near), far = point_in_body(&s, probe->far);
    const Ray across = make_ray(near, into_body(&s, -probe->normal)),
              outward = make_ray(far, (float3)(1, 0, 0));
    BoxQuery query = box_query(s.root, fmin(near, far), fmax(near, far));
    if (by_winding) query.high.x = INFINITY;
    uint2 stack[STACK_DEPTH];
    Passage passage = {0, 0, false, NONE};
    int entered = 0, winding = 0;
    for (int slot; (slot = next_item(g, &query, stack)) != NONE;) {
        const TriangleInfo info = g->triangle_info[slot];
        if (info.part > part) *next = min(*next, info.part);
        if (info.part != part) continue;
        const Triangle t = g->triangles[slot];
        const float error = error_bound(&t, s.transform_extent);
        const float3 normal = out_of_body(&s, normal_of(&t));
        const float2 heights =
            (float2)(fma_dot(normal_of(&t), near - t.a.xyz), fma_dot(normal_of(&t), far - t.a.xyz));
        const float3 tolerance = fma(largest_of(&t), ROUNDING, FAR_CLEARANCE * error);
        note_near_face(probe, normal, heights, error,
                       fabs(heights.x) < NEAR_CLEARANCE * error && is_beside(&t, near, tolerance),
                       fabs(heights.y) < FAR_CLEARANCE * error && is_beside(&t, far, tolerance),
                       found);
        float distance = 0;
        const int sense = probe->locates ? 0 : crossing_sense(&t, &across, &distance);
        if (sense && distance > 0 && distance < probe->length) {
            entered += sense;
            passage.crosses = true;
            passage.triangle = info.number;
            check_origin(probe, normal, heights.x, error, found);
        }
        const int way = by_winding ? crossing_sense(&t, &outward, &distance) : 0;
        if (way && distance > 0) winding -= way;
    }
    passage.near = by_winding ? winding - entered > 0 : entered < 0;
    passage.far = by_winding ? winding > 0 : entered > 0;
    return passage;
}

INLINE Passage part_passage(const Geometry *g, const int instance, const uint part,
                            const Sides *sides, const Probe *probe, uint *next, Findings *found) {
    const bool is_boolean = BOOLEANS && sides->formula;
    const bool by_winding =
        !(sides->flags & OPEN_PART) && (OVERLAPS || probe->locates || sides->flags & HIDES_FACES);
    const bool is_layer = THIN_LAYERS && sides->flags & THIN_LAYER;
    Passage passage = {0};
    uint2 stack = 0, somewhere = 0;
    int triangle = NONE;
    for (uint n = sides->formula;; n++) {
        const int term = is_boolean ? g->lists[n] : instance;
        if (term == END_OF_FORMULA) break;
        if (term < 0) {
            stack = apply_operator(term, stack);
            somewhere = apply_to_segment(term, somewhere);
            continue;
        }
        passage = is_mesh(g, term) ? mesh_passage(g, term, part, probe, by_winding, next, found)
                                   : exact_passage(g, term, probe, is_layer, found);
        found->nears_hit |= term == probe->instance;
        found->crosses_hit |=
            term == probe->instance && (passage.crosses || passage.near != passage.far);
        if (!is_boolean) return passage;
        stack = stack << 1 | (uint2)(passage.near, passage.far);
        somewhere = somewhere << 1 | (uint2)(passage.near | passage.far | passage.crosses,
                                             passage.near & passage.far & !passage.crosses);
        triangle = max(triangle, passage.triangle);
    }
    return (Passage){stack.x & 1, stack.y & 1, is_layer && somewhere.x & 1, triangle};
}

// Of two parts that overlap at one depth, the later counts as deeper.
INLINE bool is_deeper(const Geometry *g, const int side, const Sides *sides, const int other) {
    return other == NONE || sides->depth + (OVERLAPS && side > other) > g->sides[other].depth;
}

INLINE void note_passage(const Geometry *g, const int side, const Sides *sides, const int solid,
                         const int host, const Passage *passage, Findings *found) {
#pragma unroll
    for (int k = 0; OVERLAPS && k < 2; k++) {
        const bool holds = (k ? passage->far : passage->near) && sides->flags & FILLED;
        if (holds && is_deeper(g, side, sides, found->holders[k])) found->holders[k] = side;
    }
    const bool changes =
        passage->near != passage->far && (passage->crosses || !(sides->flags & OPEN_PART));
    // What is thinner than the probe still has its surface.
    const bool pierces = passage->crosses && !passage->near && !passage->far;
    if (!changes && !pierces) return;
    found->crosses = true;
    if (THIN_LAYERS && sides->flags & THIN_LAYER && sides->inside.volume != host) {
        if (pierces) found->pierced = side;
        else if (found->passed == NONE || !is_deeper(g, side, sides, found->passed))
            found->passed = side;
    }
    const int rank = sides->depth + (passage->near ? 0 : USHRT_MAX);
    if (sides->surface != NONE && rank > found->coated_rank) {
        found->coated = side;
        found->coated_rank = rank;
        found->solid = solid;
        found->triangle = passage->triangle;
    }
    if (!changes || !(sides->flags & FILLED)) return;
#pragma unroll
    for (int way = 0; way < 2; way++) {
        if (way != passage->far) continue;
        if (is_deeper(g, side, sides, found->innermost[way])) found->innermost[way] = side;
        if (found->outermost[way] == NONE || !is_deeper(g, side, sides, found->outermost[way]))
            found->outermost[way] = side;
    }
}

INLINE Findings examine(const Geometry *g, const Probe *probe) {
    Findings found = {.innermost = {NONE, NONE},
                      .outermost = {NONE, NONE},
                      .holders = {NONE, NONE},
                      .pierced = NONE,
                      .passed = NONE,
                      .coated = NONE,
                      .coated_rank = NONE,
                      .voxels = {{NONE, 0, NONE}, {NONE, 0, NONE}}};
    BoxQuery query = box_query(0, fmin(probe->near, probe->far), fmax(probe->near, probe->far));
    uint2 stack[STACK_DEPTH];
    // A boolean comes up once for each of its primitives. Noting it again changes nothing.
    uint last = UINT_MAX;
    for (int instance; (instance = next_instance(g, &query, stack)) != NONE;) {
        const uint first_side = g->instances[instance].first_side;
        const int solid = g->instances[instance].solid;
        const bool is_again = BOOLEANS && g->sides[first_side].formula && first_side == last;
        if (!LISTED && is_again) continue;
        // Among listed parts the lanes must stay together.
        const bool is_near = !LISTED || (meets_part(g, instance, &query) && !is_again);
        last = first_side;
        for (uint part = 0, next; is_near && part != UINT_MAX; part = next) {
            next = UINT_MAX;
            const int side = first_side + part;
            const Sides sides = g->sides[side];
            Passage passage = part_passage(g, instance, part, &sides, probe, &next, &found);
            if (probe->locates) passage.near = 0;
            if (LABELS && g->primitives[instance].kind == LABELS_KIND) {
#pragma unroll
                for (int k = 0; k < 2; k++) {
                    const int label = k ? passage.far : passage.near;
                    if (label && is_deeper(g, side, &sides, found.voxels[k].side))
                        found.voxels[k] = (Voxel){side, label, solid};
                }
            } else {
                note_passage(g, side, &sides, solid, probe->host, &passage, &found);
                // A probe that changes nothing would hide a wrong start, as where faces are hidden
                // or beyond a sharp rim. Only the regions of a plain mesh do not tell it.
                const bool tells = sides.flags & HIDES_FACES ||
                                   (!is_mesh(g, instance) && passage.near == passage.far);
                if (tells && (sides.flags & (FILLED | OPEN_PART)) == FILLED)
                    found.is_misplaced |=
                        probe->host == (passage.near ? sides.outside : sides.inside).volume;
            }
            if (!MESHES) break;
        }
    }
    return found;
}
