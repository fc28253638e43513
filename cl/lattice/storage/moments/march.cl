// One step of a fluid that is stored as moments.
//
// The bulk uses 2.5D blocking: a work-group takes a tile of one layer and marches along the last
// axis. Each work-item rebuilds the populations of LANES cells, exchanges those that move within
// the layer through local memory, and adds them to the moments of three layers, which it keeps in
// registers. A halo of further work-items rebuilds the populations that enter the tile.
//
// Cells beside a body are listed, and a second launch redoes them with a work-item for each. Both
// launches add in the same order, so a cell gets the same bits from either.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   LANES: the cells that one work-item takes
//   INDEX: the integer type of a cell's index
//   REBUILD: the function that builds the populations from the moments
//   FLAG_SOLID: the flag of a solid cell
//   FLAG_OVERLAP: the bit that marks the overlap with another level, or 0 if there is one level
//   SWEEP: the kernel's name, before `_even` or `_odd`
//   LISTED: 1 for a launch over listed cells, and 0 for the bulk
//   SKIP_SOLID: 1 if the bulk's marches are listed
//   FUSED_SCALAR: 1 if a scalar takes its next step too, in place of publishing
//   FusedScalar, FUSED, FUSED_PARAMETERS, SCALAR_DIRECTIONS, prefetch_scalar, load_scalar, update_scalar: from `fused_scalar.cl`, if so
//   INPUT_COUNT: the number of fields that the collision's formulas read
//   CLOSED: `closed`, or its value
//   TILE_X, TILE_Y: the work-items of a tile, without its halo
//   CHANGE_ROW, STAY_IN_ROW: how many directions change their row in a layer, and move along it

#include "device/prefetch.cl"
#include "lattice/model/collision/moment_space.cl"
#include "lattice/storage/divergence.cl"
#include "lattice/storage/moments/access.cl"
#include "lattice/storage/swept_box.cl"

// The sums are the moments of the populations that have streamed in so far.
INLINE State zero_sums(void) {
    State sums = {{NOTHING, {NOTHING, NOTHING, NOTHING}}};
    FOR_TRIANGLE(a, b) sums.stress.at[a][b] = NOTHING;
    return sums;
}

// Adds the populations whose velocity along the last axis is `way`.
INLINE void add_incoming(State *sums, const reals *f, const int way) {
    State own = zero_sums();
    if (way == 0) own.m.excess = f[0];
    UNROLL for (int i = 1; i < Q; i++) {
        if (VELOCITY[i][LAST] != way || (way == 0 && i % 2 == 0)) continue;
        const reals even = way == 0 ? f[i] + f[opposite(i)] : f[i];
        const reals odd = way == 0 ? f[i] - f[opposite(i)] : f[i];
        own.m.excess += even;
        FOR_AXES(k) if (k < LAST) own.m.u[k] = add_signed(own.m.u[k], VELOCITY[i][k], odd);
        FOR_TRIANGLE(a, b) if (b < LAST) {
            const int sign = VELOCITY[i][a] * VELOCITY[i][b];
            own.stress.at[a][b] = add_signed(own.stress.at[a][b], sign, even);
        }
    }
    sums->m.excess += own.m.excess;
    sums->m.u[LAST] = add_signed(sums->m.u[LAST], way, own.m.excess);
    sums->stress.at[LAST][LAST] = add_signed(sums->stress.at[LAST][LAST], way * way, own.m.excess);
    FOR_TRIANGLE(a, b) if (b < LAST) sums->stress.at[a][b] += own.stress.at[a][b];
    FOR_AXES(k) if (k < LAST) {
        sums->m.u[k] += own.m.u[k];
        sums->stress.at[k][LAST] = add_signed(sums->stress.at[k][LAST], way, own.m.u[k]);
    }
}

INLINE void store_collided(const Populations *p, const int3 cell, const ulong step,
                           const truths active, State sums) {
    dither(&sums.m, cell, step);
    // The cells of other levels stream into the overlap, so they must stay finite.
    if (FLAG_OVERLAP) {
        sums.m.excess = select((reals)0, sums.m.excess, active);
        FOR_AXES(k) sums.m.u[k] = select((reals)0, sums.m.u[k], active);
        FOR_TRIANGLE(a, b) sums.stress.at[a][b] = select((reals)0, sums.stress.at[a][b], active);
    }
    store_state(p->grid, p->target, index_of(p->grid, cell), &sums);
}

INLINE void collide_and_store(const Populations *p, const Update *update, const int3 cell,
                              const ulong step, const truths active, State sums,
                              global Divergence *divergence, const uint field) {
    const INDEX at = index_of(p->grid, cell);
    const truths failed = relax_moments(update, cell, at, step, active, &sums.m, &sums.stress);
    store_collided(p, cell, step, active, sums);
    record_divergence(divergence, active & failed, field, step, cell);
}

#if FUSED_SCALAR
// Every cell is then in the bulk.
INLINE void collide_both(const Populations *p, const Update *update, const FusedScalar *scalar,
                         const int3 cell, const ulong step, State sums,
                         global Divergence *divergence, const uint field) {
    Moments midway;
    real eddy, f[SCALAR_DIRECTIONS];
    load_scalar(scalar, p->grid, cell, f);
    const bool failed = relax_unpublished(update, cell, index_of(p->grid, cell), step, &sums.m,
                                          &sums.stress, &midway, &eddy);
    store_collided(p, cell, step, true, sums);
    const bool scalar_failed = update_scalar(scalar, p->grid, cell, f, &midway, eddy);
    record_divergence(divergence, failed || scalar_failed, field + !failed, step + !failed, cell);
}
#else
#define FUSED_PARAMETERS
#endif

#if LISTED
// For each cell, `cuts` has a bit for each direction that comes from a boundary, and the slot of
// the first such direction in the link buffer.
kernel void PASTE(SWEEP, _even)(POPULATION_PARAMETERS, global const uint *restrict cells,
                                const uint count, global const uint2 *restrict cuts,
                                global const real *restrict link_buffer,
                                global Divergence *divergence, const uint field,
                                UPDATE_PARAMETERS) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(false);
    const Update update = UPDATE;
    const int3 cell = convert_int3(vload3(get_global_id(0), cells));
    const uint2 cut = cuts[get_global_id(0)];
    real f[Q];
    FOR_DIRECTIONS(i) {
        f[i] = cut.x >> i & 1 ? link_buffer[cut.y + popcount(cut.x & ((1u << i) - 1))] : 0;
    }
    // The neighbours in one row are read one after another, while that row is in the cache.
    UNROLL for (int row = -4; row <= 4; row++) FOR_DIRECTIONS(i) {
        if (3 * VELOCITY[i][2] + VELOCITY[i][1] != row || cut.x >> i & 1) continue;
        const int3 back = -(int3)(VELOCITY[i][0], VELOCITY[i][1], VELOCITY[i][2]);
        real upstream[Q];
        load_own(&p, neighbour(p.grid, cell, back), upstream);
        f[i] = upstream[i];
    }
    State sums = zero_sums();
    add_incoming(&sums, f, 1);
    add_incoming(&sums, f, 0);
    add_incoming(&sums, f, -1);
    collide_and_store(&p, &update, cell, step, true, sums, divergence, field);
}
#else
#define ROW_OF(i) (D == 3 ? VELOCITY[i][1] : 0)
#define HALO_ROWS (D == 3)
#define WIDTH (TILE_X + 2)
#define ITEMS (WIDTH * (TILE_Y + 2 * HALO_ROWS))

// The tile's work-items come before the halo's, so that few of a GPU's warps have both kinds.
INLINE int2 place_in_tile(const int item) {
    const int in_rows = item - TILE_X * TILE_Y, in_columns = in_rows - 2 * HALO_ROWS * TILE_X;
    if (in_rows < 0) return (int2)(item % TILE_X, item / TILE_X);
    if (in_columns < 0) return (int2)(in_rows % TILE_X, in_rows < TILE_X ? -1 : TILE_Y);
    return (int2)(in_columns % 2 ? TILE_X : -1, in_columns / 2 - HALO_ROWS);
}

// A population that changes its row is exchanged with all its lanes. One that moves along its row
// needs only its outer lane exchanged.
typedef struct {
    reals whole[CHANGE_ROW + !CHANGE_ROW][CHANGE_ROW ? ITEMS : 1];
    real outer[STAY_IN_ROW][ITEMS];
} SharedTile;

INLINE void write_to_tile(local SharedTile *tile, const int slot, const reals *f) {
    int whole = 0, outer = 0;
    FOR_DIRECTIONS(i) {
        real lanes[LANES];
        SCATTER(f[i], lanes);
        if (ROW_OF(i) != 0) {
            tile->whole[whole++][slot] = f[i];
        } else if (VELOCITY[i][0] != 0) {
            tile->outer[outer++][slot] = lanes[VELOCITY[i][0] > 0 ? LANES - 1 : 0];
        }
    }
}

INLINE void read_from_tile(local const SharedTile *tile, const int slot, reals *f) {
    int whole = 0, outer = 0;
    FOR_DIRECTIONS(i) {
        const int shift = VELOCITY[i][0], from = slot - ROW_OF(i) * WIDTH;
        real lanes[LANES + 2], entering;
        if (ROW_OF(i) != 0) {
            local const reals *row = tile->whole[whole++];
            f[i] = row[from];
            entering = ((local const real *)(row + from - shift))[shift > 0 ? LANES - 1 : 0];
        } else if (shift != 0) {
            entering = tile->outer[outer++][from - shift];
        }
        if (shift == 0) continue;
        SCATTER(f[i], lanes + 1);
        lanes[shift > 0 ? 0 : LANES + 1] = entering;
        f[i] = GATHER(lanes + 1 - shift);
    }
}

INLINE void populations_from(const Packed *bits, const int axis, reals *f) {
    if (axis == NO_AXIS) {
        const State state = decode_state(bits);
        REBUILD(&state.m, &state.stress, f);
        return;
    }
    FOR_DIRECTIONS(i) f[i] = 0;
    FOR_AXES(k) FOR_DIRECTIONS(i) {
        if (VELOCITY[i][k] != 0 && axis == k) f[i] = decode(unpacked(bits, shell_plane(i, k)));
    }
}

// The fields that the body force reads.
INLINE void prefetch_inputs(const Inputs *inputs, const INDEX at) {
    UNROLL for (int k = 0; k < INPUT_COUNT; k++) prefetch_value(inputs->field[k] + at);
}

// Where much is solid, each work-group has a listed march: its tile, and its first layer and count.
#if SKIP_SOLID
#define MARCH_PARAMETER global const int *restrict marches,
#else
#define MARCH_PARAMETER
#endif

kernel void PASTE(SWEEP, _even)(POPULATION_PARAMETERS, global const uchar *restrict flags,
                                const SweptBox box, const uint closed, MARCH_PARAMETER
                                global Divergence *divergence, const uint field,
                                UPDATE_PARAMETERS FUSED_PARAMETERS) {
    local SharedTile tile;
    const Populations p = POPULATIONS(false);
    const Update update = UPDATE;
    const int2 place = place_in_tile(get_local_id(0));
    const int slot = (place.y + HALO_ROWS) * WIDTH + place.x + 1;
    const int3 from = swept_min(p.grid, box), to = swept_max(p.grid, box);
#if SKIP_SOLID
    const int3 march = vload3(get_group_id(0), marches);
    const int across = (to.x - from.x + TILE_X * LANES - 1) / (TILE_X * LANES);
    const int2 group = (int2)(march.x % across, march.x / across);
    const int start = march.y, count = march.z;
#else
    const int2 group = (int2)((int)get_group_id(0), (int)get_group_id(1));
    const int start = layer_of(from) + (int)get_group_id(2) * box.length;
    const int count = min(box.length, layer_of(to) - start);
#endif
    const int x = min(from.x + (group.x * TILE_X + place.x) * LANES, to.x);
    const int y = D == 3 ? min(from.y + group.y * TILE_Y + place.y, to.y) : 0;
    const bool updates = get_local_id(0) < TILE_X * TILE_Y && x < to.x && (D == 2 || y < to.y);
    const int3 first = (int3)(x, y, 0) + start * UP;

    // Each layer is prefetched while the one before it is processed. Only the first and the last
    // layer can lie at another distance in memory than `stride`.
    int side, axis;
    const INDEX stride =
        origin_of(p.grid, CLOSED, first + UP, &side) - origin_of(p.grid, CLOSED, first, &side);
    INDEX next = origin_of(p.grid, CLOSED, first, &side);
    Packed bits;
    fetch_state(&p, origin_of(p.grid, CLOSED, first - UP, &axis), &bits);
    State behind = zero_sums(), level = zero_sums();
    for (int n = -1; n <= count; n++) {
        // Rebuilding the layer after this cell completes the sums of this cell.
        const int3 cell = first + (n - 1) * UP;
#if FUSED_SCALAR
        const FusedScalar scalar = FUSED;
        if (updates && n > 0) prefetch_scalar(&scalar, p.grid, cell);
#else
        WIDE(uchar) flag = FLAG_SOLID;
        if (updates && n > 0) flag = FLAGS_OF(flags, index_of(p.grid, cell));
#endif
        if (LANES == 1 && updates && n > 0) prefetch_inputs(&update.inputs, index_of(p.grid, cell));
        reals f[Q];
        populations_from(&bits, CLOSED ? axis : NO_AXIS, f);
        axis = side;
        if (n + 1 == count) next = origin_of(p.grid, CLOSED, first + count * UP, &axis);
        if (n < count) fetch_state(&p, next, &bits);
        next += stride;
        barrier(CLK_LOCAL_MEM_FENCE);
        write_to_tile(&tile, slot, f);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (updates) {
            read_from_tile(&tile, slot, f);
            add_incoming(&behind, f, -1);
            const State complete = behind;
            behind = level;
            add_incoming(&behind, f, 0);
            level = zero_sums();
            add_incoming(&level, f, 1);
            if (n > 0) {
#if FUSED_SCALAR
                collide_both(&p, &update, &scalar, cell, step, complete, divergence, field);
#else
                collide_and_store(&p, &update, cell, step, is_bulk(flag), complete, divergence,
                                  field);
#endif
            }
        }
    }
}
#endif
