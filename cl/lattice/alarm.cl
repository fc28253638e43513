// Records the step and the cell in which a run first goes wrong.

typedef struct {
    ulong step;
    uint cell[3];
    uint culprit;  // 0 for none, 1 for the fluid, and from 2 on a scalar
} Alarm;

INLINE void raise_alarm(global Alarm *alarm, const truths failed, const uint culprit,
                        const ulong step, const int3 cell) {
    if (!ANY(failed) || atomic_cmpxchg(&alarm->culprit, 0, culprit) != 0) return;
    TRUTH_TYPE lanes[LANES];
    SCATTER(failed, lanes);
    int first = 0;
    UNROLL for (int lane = LANES - 1; lane >= 0; lane--) first = lanes[lane] ? lane : first;
    alarm->step = step + 1;
    vstore3(convert_uint3(cell + (int3)(first, 0, 0)), 0, alarm->cell);
}
