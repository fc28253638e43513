// The collision of a scalar. The first formula is its source term.
//
// The velocity is free of divergence on the fluid's links, but not on the fewer links of a scalar,
// and least of all beside a body. The advective (non-conservative) form therefore corrects each
// incoming population to the cell's own velocity, for the cell's own value. A uniform scalar then
// stays exactly uniform. What that correction makes or loses in all is given back where it arises,
// by the mass fixer of `mass_fixer.rs`.
//
// Expects:
//   D: the number of dimensions
//   Q: the number of directions
//   LANES: the cells that one work-item takes
//   INDEX: the integer type of a cell's index
//   FLAG_SOLID: the flag of a solid cell
//   SUBGRID: 1 if a subgrid model or a wall model gives an eddy viscosity
//   ADVECTIVE: 1 for the advective form
//   SOURCED: 1 if the scalar has a source term
//   FLAG_OVERLAP: the bit that marks the overlap with another level, or 0 if there is one level
//   SUM_GROUP: the work-items of a work-group
//   FLAG_COVERED: the bit that marks a cell which a body that moves has covered
//   load_incoming, replace_own: from the storage scheme's `access.cl`

#include "lattice/measure/partial_sums.cl"
#include "lattice/model/diffusion.cl"
#include "lattice/model/formulas.cl"
#include "lattice/model/published.cl"
#include "lattice/storage/memory.cl"

// `gained` has what each cell's boundaries and source have given it since the fixer's last sample.
#define UPDATE_PARAMETERS \
    const Diffusion diffusion, global const real *restrict before, global real *restrict values, \
    global const Fixer *restrict fixer, global real *restrict gained, INPUT_PARAMETERS PUBLISHED_PARAMETERS
#define UPDATE {GRID, diffusion, before, values, fixer, gained, INPUTS, PUBLISHED}

typedef struct {
    Grid grid;
    Diffusion diffusion;
    global const real *before;
    global real *values;
    global const Fixer *fixer;
    global real *gained;
    Inputs inputs;
    global real *published[D + 3];
} Update;

// Returns the fixer's weight, which is the velocity's divergence times the scalar's gradient. It is
// zero where the scalar is uniform. An interface between levels makes some of the scalar without any
// flow, so a refined grid adds a share of the diffusivity to that divergence.
INLINE reals correct_to_own_velocity(const Update *update, const int3 cell, const INDEX at, reals *f) {
    const reals before = LANES_OF(update->before, at);
    reals divergence = NOTHING, gradient = NOTHING;
    UNROLL for (int i = 1; i < Q; i++) {
        const int k = (i - 1) / 2;
        global const real *u = update->published[k];
        const INDEX start = row_along(update->grid, cell, i, -1);
        const reals behind = load_lanes(update->grid, u, start, cell.x, -VELOCITY[i][0]);
        const reals change = VELOCITY[i][k] * (LANES_OF(u, at) - behind);
        f[i] = fma(REAL(0.5) * before, change, f[i]);
        divergence += change;
        if (i % 2 == 0) gradient += fabs(fma(before, LANES_OF(u, at), f[i] - f[i - 1]));
    }
    if (FLAG_OVERLAP) divergence = fabs(divergence) + (update->diffusion.tau - REAL(0.5)) / 256;
    return fabs(divergence) * gradient;
}

// Returns the lanes that are not finite.
INLINE truths collide(const Update *update, const INDEX at, const truths active, const reals *f,
                      const reals source, reals *out) {
    reals u[3], tau = update->diffusion.tau;
    FOR_AXES(k) u[k] = LANES_OF(update->published[k], at);
#if SUBGRID
    tau = fma((reals)update->diffusion.eddy, LANES_OF(update->published[D + 1], at), tau);
#endif
    const reals value = collide_scalar(f, u, tau, source, out);
    LANES_OF(update->values, at) = select((reals)0, value, active);
    return !isfinite(value);
}

// Sets a cell's populations to the equilibrium of a value.
INLINE void scalar_equilibrium(const Update *update, const INDEX at, const reals value, reals *f) {
    reals u[3], none[Q] = {0};
    FOR_AXES(k) u[k] = LANES_OF(update->published[k], at);
    relax_scalar(none, u, value, 0, 1, 1, f);
}

INLINE truths update_cell(const Update *update, const int3 cell, const INDEX at, const ulong step,
                          const truths active, const reals *incoming, reals *out) {
    reals f[Q], source[3];
    FOR_DIRECTIONS(i) f[i] = incoming[i];
    evaluate(&update->inputs, cell, at, step + REAL(0.5), source);
#if ADVECTIVE
    if (SOURCED) LANES_OF(update->gained, at) += select((reals)0, source[0], active);
    source[0] = fma((reals)update->fixer->strength, correct_to_own_velocity(update, cell, at, f),
                    source[0] + update->fixer->offset);
#endif
    return collide(update, at, active, f, source[0], out);
}

#if LANES == 1
// Sets the populations to the equilibrium of the values, with a work-item for each cell.
kernel void start_scalar(POPULATION_PARAMETERS, global const uchar *flags, UPDATE_PARAMETERS) {
    int3 cell;
    if (!find_cell(GRID, &cell)) return;
    const INDEX at = index_of(GRID, cell);
    const Populations p = POPULATIONS(step & 1);
    const Update update = UPDATE;
    if (flags[at] == FLAG_SOLID) values[at] = 0;
    real f[Q];
    scalar_equilibrium(&update, at, values[at], f);
    replace_own(&p, cell, f);
}

#if ADVECTIVE
// The fixer's sample, between the boundaries and the sweep: the scalar less its mean, the weight,
// and what has been gained and its magnitude, which it resets.
kernel void total_budget(POPULATION_PARAMETERS, global const uchar *flags, UPDATE_PARAMETERS, CHUNK_PARAMETERS) {
    local real4 terms[SUM_GROUP];
    const Populations p = POPULATIONS(step & 1);
    const Update update = UPDATE;
    int3 cell;
    real4 term = 0;
    if (find_any_term(p.grid, flags, &chunk, &cell)) {
        const INDEX at = index_of(p.grid, cell);
        real f[Q];
        load_incoming(&p, cell, f);
        const real weight = correct_to_own_velocity(&update, cell, at, f);
        term = (real4)(before[at] - fixer->mean, weight, gained[at], fabs(gained[at]));
        // The first step can bring much, which the values do not have yet. What is there counts as exchanged.
        if (step == 0) term += (real4)(gained[at], 0, 0, fabs(before[at]));
        if (flags[at] & FLAG_COVERED) term.xy = 0;
        gained[at] = 0;
    }
    add_terms(terms, term, chunk, staged);
}
#endif
#endif
