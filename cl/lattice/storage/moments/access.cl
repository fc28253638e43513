// Loads and stores of moments in place of populations. After a collision that has a closure they are
// all that a cell holds. This is the moment representation of Vardhan et al., SC19, and Ferrari et al.,
// Int. J. Numer. Meth. Fluids 95, 1076 (2023). From `load_own` on, the functions are those of
// `populations/access.cl`.
//
// The planes are the excess density, the velocity, and the stress without its last component, which
// follows because the stress is traceless. That makes 9 planes in 3D, and 5 in 2D.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   BITS: the bits of a stored value: 16, 32 or 64
//   LANES: the cells that one work-item takes
//   INDEX: the integer type of a cell's index
//   REBUILD: the function that builds the populations from the moments
//   PLANES: the number of values stored for each cell

#include "lattice/model/hermite.cl"
#include "lattice/storage/moments/face_buffer.cl"
#include "lattice/storage/moments/packing.cl"

typedef struct {
    Moments m;
    Stress stress;
} State;

#define FOR_KEPT_STRESS(a, b) FOR_TRIANGLE(a, b) if (a < LAST)

INLINE int stress_plane(const int a, const int b) { return 1 + D + a * LAST + b; }

INLINE State decode_state(const Packed *bits) {
    State s;
    reals trace = NOTHING;
    s.m.excess = decode(unpacked(bits, 0));
    FOR_AXES(k) s.m.u[k] = decode(unpacked(bits, 1 + k));
    FOR_KEPT_STRESS(a, b) s.stress.at[a][b] = decode(unpacked(bits, stress_plane(a, b)));
    FOR_AXES(a) if (a < LAST) trace += s.stress.at[a][a];
    s.stress.at[LAST][LAST] = -trace;
    return s;
}

INLINE State load_state(const Populations *p, const int3 cell) {
    Packed bits;
    fetch_state(p, index_of(p->grid, cell), &bits);
    return decode_state(&bits);
}

INLINE void store_state(const Grid grid, global stored *const *planes, const INDEX at,
                        const State *s) {
    reals values[PLANES];
    values[0] = s->m.excess;
    FOR_AXES(k) values[1 + k] = s->m.u[k];
    FOR_KEPT_STRESS(a, b) values[stress_plane(a, b)] = s->stress.at[a][b];
    store_values(grid, planes, at, values);
}

// Stochastic rounding of the density and the velocity to half precision, which keeps their mean.
// Rounding to nearest would drop every change of under half a digit, and a slow flow would stall
// far from its true state. The random bits are a hash of the cell and the step alone.
INLINE void dither(Moments *m, const int3 cell, const ulong step) {
#if BITS == 16
    const uint dropped = (1 << 13) - 1;
    uint lanes[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        const uint3 at =
            as_uint3(cell + (int3)(lane, 0, 0)) * (uint3)(0xD1B54A33, 0xABC98389, 0x8CB92BA7);
        const uint sum = at.x + at.y + (uint)step * 0x9E3779B9 + at.z;
        lanes[lane] = (sum ^ sum >> 15) * 0x846CA68B >> 19;
    }
#define ROUND(value) value = WIDE(as_float)((WIDE(as_uint)(value) + GATHER(lanes)) & ~dropped)
    ROUND(m->excess);
    FOR_AXES(k) ROUND(m->u[k]);
#endif
}

INLINE void load_own(const Populations *p, const int3 cell, reals *f) {
    const State s = load_state(p, cell);
    REBUILD(&s.m, &s.stress, f);
}

// Whatever the populations hold beyond their stress is lost.
INLINE State state_of(const reals *f) {
    State s = {moments_of(f)};
    s.stress = stress_from(second_moments(f), &s.m);
    return s;
}

INLINE void replace_own(const Populations *p, const int3 cell, const reals *f) {
    const State s = state_of(f);
    store_state(p->grid, p->source, index_of(p->grid, cell), &s);
}

INLINE void amend_own(const Populations *p, const int3 cell, const ulong step, const reals *f) {
    State s = state_of(f);
    dither(&s.m, cell, ~step);
    store_state(p->grid, p->source, index_of(p->grid, cell), &s);
}

INLINE Moments own_moments(const Populations *p, const int3 cell) {
    const State s = load_state(p, cell);
    const Moments m = {s.m.excess, {s.m.u[0], s.m.u[1], D == 3 ? s.m.u[2] : 0}};
    return m;
}

// It chooses by masks, as `any_plane` does, which keeps the populations in a GPU's registers.
INLINE reals own_population(const Populations *p, const int3 cell, const int i) {
    reals f[Q];
    load_own(p, cell, f);
    truths chosen = 0;
    FOR_DIRECTIONS(j) chosen |= PASTE(as_, WIDE(TRUTH_TYPE))(f[j]) & -(TRUTH_TYPE)(i == j);
    return PASTE(as_, WIDE(REAL_TYPE))(chosen);
}

INLINE reals load_kept(const Populations *p, const int3 cell, const int k) {
    return decode(load_aligned(value_at(p, index_of(p->grid, cell), k)));
}

INLINE void replace_kept(const Populations *p, const int3 cell, const int k, const reals value) {
    store_lanes(p->grid, value_at(p, index_of(p->grid, cell), k), 0, 0, 0, encode(value));
}
