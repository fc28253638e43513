// Where populations live. Streaming is only addressing, and this is the one file that knows it.
//
// Each direction has its own buffer, so a grid may be larger than the device's largest one. Memory
// holds populations after collision. Every axis wraps around; boundaries replace what that brings.
//
//   ping-pong            f_i(x) is in plane i at x
//   in place, even step  f_i(x) is in plane opposite(i) at x
//   in place, odd step   f_i(x) is in plane i at x + c_i
//
// In place is the AA pattern of Bailey et al., ICPP 2009: a cell writes exactly the slots that it
// read, so cells can be updated in any order.

#define SOURCE_PARAMETER(i) global stored *restrict source##i,
#if IN_PLACE
#define TARGET_PARAMETER(i)
#define TARGET(i) SOURCE(i)
#else
#define TARGET_PARAMETER(i) global stored *restrict target##i,
#define TARGET(i) target##i + i * PLANE_SKEW,
#endif
// The skew keeps the planes out of each other's cache sets on a CPU.
#define SOURCE(i) source##i + i * PLANE_SKEW,

// A kernel's first parameters, and the value to make of them. `step` counts the finished steps.
#define POPULATION_PARAMETERS FOR_PLANES(SOURCE_PARAMETER) FOR_PLANES(TARGET_PARAMETER) ulong step
#define POPULATIONS(odd) {{FOR_PLANES(SOURCE)}, {FOR_PLANES(TARGET)}, odd}

typedef struct {
    global stored *source[Q];
    global stored *target[Q];
    bool odd;
} Populations;

INLINE int wrap(const int coordinate, const int shift, const int size) {
    if (shift < 0) return coordinate == 0 ? size - 1 : coordinate - 1;
    if (shift > 0) return coordinate == size - 1 ? 0 : coordinate + 1;
    return coordinate;
}

INLINE INDEX row_start(const int y, const int z) { return ((INDEX)z * NY + y) * PITCH; }

INLINE INDEX index_of(const int3 cell) { return row_start(cell.y, cell.z) + cell.x; }

INLINE int3 neighbour(const int3 cell, const int3 by) {
    return (int3)(wrap(cell.x, by.x, NX), wrap(cell.y, by.y, NY), wrap(cell.z, by.z, NZ));
}

INLINE INDEX row_along(const int3 cell, const int i, const int steps) {
    return row_start(wrap(cell.y, steps * VELOCITY[i][1], NY),
                     wrap(cell.z, steps * VELOCITY[i][2], NZ));
}

// Whole vectors wrap at the padded end of a row. The cells where that differs from NX are listed.
#define ROW_END (LANES > 1 ? PITCH : NX)

// Only the outer lanes can wrap.
INLINE int lane_x(const int x, const int lane, const int shift) {
    const bool outer = lane == (shift < 0 ? 0 : LANES - 1);
    return outer ? wrap(x + lane, shift, ROW_END) : x + lane + shift;
}

INLINE bool wraps(const int x, const int shift) { return x == (shift < 0 ? 0 : ROW_END - LANES); }

// NVIDIA moves 16-bit vectors faster as words.
#if BITS == 16 && LANES == 2
typedef uint words;
#elif BITS == 16 && LANES == 4
typedef uint2 words;
#elif BITS == 16 && LANES == 8
typedef uint4 words;
#else
typedef storeds words;
#endif
typedef union {
    words whole;
    storeds lanes;
} Aligned;
typedef PASTE(STORED_TYPE, 2) stored2;

INLINE storeds load_aligned(global const stored *at) {
    const Aligned bits = {*(global const words *)at};
    return bits.lanes;
}

// The lanes from x + shift on. In place, no slot of another work-item may be touched.
INLINE storeds load_lanes(global const stored *row, const INDEX start, const int x,
                          const int shift) {
    if (shift == 0) return load_aligned(row + (start + x));
    if (UNALIGNED_VECTORS && !wraps(x, shift)) return GATHER(row + (start + x + shift));
    stored lanes[LANES + 2];
    if (!IN_PLACE && LANES > 1) {
        const int outer = shift < 0 ? 0 : LANES - 1;
        SCATTER(load_aligned(row + (start + x)), lanes + 1 - shift);
        lanes[1 + outer] = row[start + lane_x(x, outer, shift)];
    } else {
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            if (LANES == 4 && lane == 1) {
                vstore2(*(global const stored2 *)(row + (start + x) + 1 + shift), 0, lanes + 2);
            } else if (LANES != 4 || lane != 2) {
                lanes[1 + lane] = row[start + lane_x(x, lane, shift)];
            }
        }
    }
    return GATHER(lanes + 1);
}

INLINE void store_lanes(global stored *row, const INDEX start, const int x, const int shift,
                        const storeds bits) {
    if (shift == 0) {
        Aligned aligned;
        aligned.lanes = bits;
        *(global words *)(row + (start + x)) = aligned.whole;
    } else if (UNALIGNED_VECTORS && !wraps(x, shift)) {
        SCATTER(bits, row + (start + x + shift));
    } else {
        stored lanes[LANES + 2];
        SCATTER(bits, lanes);
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            if (LANES == 4 && lane == 1) {
                *(global stored2 *)(row + (start + x) + 1 + shift) = vload2(0, lanes + 1);
            } else if (LANES != 4 || lane != 2) {
                row[start + lane_x(x, lane, shift)] = lanes[lane];
            }
        }
    }
}

// Choosing among the planes keeps their addresses in registers, where indexing would not.
INLINE global stored *plane_holding(const Populations *p, const int i) {
    const int wanted = IN_PLACE && !p->odd ? opposite(i) : i;
    global stored *plane = p->source[0];
    FOR_DIRECTIONS(j) plane = j == wanted ? p->source[j] : plane;
    return plane;
}

// Population i of the cell `back` steps behind `cell` along c_i, as the last step left it.
INLINE reals load_population(const Populations *p, const int3 cell, const int i, const int back) {
    const int steps = (IN_PLACE && p->odd) - back;
    const INDEX start = row_along(cell, i, steps);
    return decode(load_lanes(plane_holding(p, i), start, cell.x, steps * VELOCITY[i][0]));
}

// Changes that population, between two steps.
INLINE void replace_population(const Populations *p, const int3 cell, const int i, const int back,
                               const reals value) {
    const int steps = (IN_PLACE && p->odd) - back;
    const INDEX start = row_along(cell, i, steps);
    store_lanes(plane_holding(p, i), start, cell.x, steps * VELOCITY[i][0], encode(value));
}

// What streams into the cell in this step.
INLINE void load_incoming(const Populations *p, const int3 cell, reals *f) {
    FOR_DIRECTIONS(i) f[i] = load_population(p, cell, i, 1);
}

// What the cell itself gave out in the last step.
INLINE void load_own(const Populations *p, const int3 cell, reals *f) {
    FOR_DIRECTIONS(i) f[i] = load_population(p, cell, i, 0);
}

// What the cell gives out in this step.
INLINE void store_outgoing(const Populations *p, const int3 cell, const reals *f) {
    const int steps = IN_PLACE && !p->odd;
    FOR_DIRECTIONS(i) {
        global stored *plane = IN_PLACE && p->odd ? p->target[opposite(i)] : p->target[i];
        store_lanes(plane, row_along(cell, i, steps), cell.x, steps * VELOCITY[i][0], encode(f[i]));
    }
}

INLINE void replace_own(const Populations *p, const int3 cell, const reals *f) {
    FOR_DIRECTIONS(i) replace_population(p, cell, i, 0, f[i]);
}

// A plane of reals has one for each cell, in rows like those of the populations.
#define LANES_OF(plane, cell) (*(global reals *)((plane) + index_of(cell)))
