// Records the step and the cell in which a run first goes wrong.

typedef struct {
    ulong step;
    uint cell[3];
    uint culprit;  // 0 for none, 1 for the fluid, and from 2 on a scalar
} Alarm;

void raise_alarm(global Alarm *alarm, const uint culprit, const ulong step, const int3 cell) {
    if (atomic_cmpxchg(&alarm->culprit, 0, culprit) == 0) {
        alarm->step = step + 1;
        vstore3(convert_uint3(cell), 0, alarm->cell);
    }
}
