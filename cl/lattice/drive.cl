// Evaluates boundaries that change with time: a work-item sets the drive of one link.

typedef struct {
    uint place[3];
    uint direction;
    uint link;
    uint condition;
} DrivenLink;

// The boundary's velocity and, in the last component, its excess density.
real4 boundary_state(const uint condition, const real x, const real y, const real z, const real t) {
    switch (condition) { CONDITION_CASES }
    return 0;
}

kernel void drive_links(global const DrivenLink *links, const uint count, const ulong step,
                        global real *drive) {
    if (get_global_id(0) >= count) return;
    const DrivenLink link = links[get_global_id(0)];
    const int i = link.direction;
    // Populations meet the boundary halfway along the link and halfway through the step.
    real at[3];
    for (int k = 0; k < 3; k++)
        at[k] = k < D ? link.place[k] + REAL(0.5) * (1 - VELOCITY[i][k]) : 0;
    const real4 state = boundary_state(link.condition, at[0], at[1], at[2], step + REAL(0.5));
    const real along =
        VELOCITY[i][0] * state.x + VELOCITY[i][1] * state.y + VELOCITY[i][2] * state.z;
    drive[link.link] = WEIGHT[i] * (6 * along + 2 * state.w);
}
