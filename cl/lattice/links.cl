// One step of listed cells, a work-item each: those beside a boundary, and those with their own
// task.
//
// A link is cut where a population would stream in from a solid or from beyond a face. It arrives
// as `pending + drive`: what the cell sent down that link in the last step, plus what the boundary
// adds. Both are kept per link, so a boundary reads no other cell and suits every storage scheme.
//
//   wall, velocity  bounce-back halfway along the link; Ladd, J. Fluid Mech. 271, 285 (1994)
//   pressure        anti-bounce-back; Ginzburg et al., Commun. Comput. Phys. 3, 427 (2008)

typedef struct {
    uint place[3];
    uint cut;         // bit i: population i comes from a boundary
    uint open;        // bit i: that boundary holds the pressure
    uint first_link;  // the cell's links follow each other in the order of their directions
} ListedCell;

INLINE int3 place_of(const ListedCell *cell) { return convert_int3(vload3(0, cell->place)); }

INLINE uint link_of(const ListedCell *cell, const int i) {
    return cell->first_link + popcount(cell->cut & ((1u << i) - 1));
}

// Works out what comes back along each cut link, from the populations before and after collision.
INLINE void reflect(const ListedCell *cell, const real *f, const real *out, const Moments *m,
                    real *back) {
    FOR_DIRECTIONS(i) back[i] = out[opposite(i)];
    if (cell->open == 0) return;

    // Plain anti-bounce-back forces the shear stress to zero and bends the profile at an outlet.
    // Handing the cell's own stress back lets a developed flow leave unchanged.
    real shear[3];
    UNROLL for (int k = 0; k < 3; k++) {
        const int a = (k + 1) % 3, b = (k + 2) % 3;
        shear[k] = -2 * m->u[a] * m->u[b];
        FOR_DIRECTIONS(i)
            shear[k] = add_signed(shear[k], VELOCITY[i][a] * VELOCITY[i][b], f[i] + out[i]);
    }
    Moments flow = *m;
    flow.excess = 0;
    FOR_DIRECTIONS(i) {
        real stress = NOTHING;
        UNROLL for (int k = 0; k < 3; k++) {
            stress =
                add_signed(stress, VELOCITY[i][(k + 1) % 3] * VELOCITY[i][(k + 2) % 3], shear[k]);
        }
        const real even = fma(9 * WEIGHT[i], stress, even_equilibrium(i, &flow, 2));
        if (cell->open >> i & 1) back[i] = even - back[i];
    }
}

INLINE void update_listed(const Populations *p, const ulong step, const ListedCell *cell,
                          global real *pending, global const real *drive, const Rates rates,
                          global Alarm *alarm) {
    real f[Q], out[Q], back[Q];
    FOR_DIRECTIONS(i) {
        const uint link = link_of(cell, i);
        f[i] = cell->cut >> i & 1 ? pending[link] + drive[link]
                                  : load_population(p, place_of(cell), i, 1);
    }
    const Moments m = moments_of(f);
    collide(f, &m, rates, out);
    store_outgoing(p, place_of(cell), out);
    reflect(cell, f, out, &m, back);
    FOR_DIRECTIONS(i) if (cell->cut >> i & 1) pending[link_of(cell, i)] = back[i];
    if (diverged(&m)) raise_alarm(alarm, step, place_of(cell));
}

#define LINK_PARAMETERS \
    global const ListedCell *restrict cells, const uint count, global real *restrict pending, \
    global const real *restrict drive

#define LISTED_KERNEL(name, odd)                                                                \
    kernel void name(POPULATION_PARAMETERS, LINK_PARAMETERS, const Rates rates,                 \
                     global Alarm *alarm) {                                                     \
        if (get_global_id(0) >= count) return;                                                  \
        const Populations p = POPULATIONS(odd);                                                 \
        const ListedCell cell = cells[get_global_id(0)];                                        \
        update_listed(&p, step, &cell, pending, drive, rates, alarm);                           \
    }

LISTED_KERNEL(listed_even, false)
#if IN_PLACE
LISTED_KERNEL(listed_odd, true)
#endif

// Sets `pending` from the populations as they stand, before the first step with these links.
kernel void start_links(POPULATION_PARAMETERS, LINK_PARAMETERS, const uint sudden) {
    if (get_global_id(0) >= count) return;
    const Populations p = POPULATIONS(step & 1);
    const ListedCell cell = cells[get_global_id(0)];
    real own[Q], back[Q];
    load_own(&p, place_of(&cell), own);
    const Moments m = moments_of(own);
    reflect(&cell, own, own, &m, back);
    FOR_DIRECTIONS(i) {
        if (cell.cut >> i & 1) {
            const uint link = link_of(&cell, i);
            // The lattice conserves a momentum that alternates from cell to cell and from step to
            // step, so nothing damps it. Applying half of a sudden start leaves it unexcited.
            pending[link] = sudden ? (back[i] + own[i] - drive[link]) / 2 : back[i];
        }
    }
}
