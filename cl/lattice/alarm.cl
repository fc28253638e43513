// Records the step and the cell in which the flow first becomes supersonic or stops being finite.

typedef struct {
    ulong step;
    uint cell[3];
    uint raised;
} Alarm;

// A comparison with NaN is false, so this catches it too, and an overflow of half precision.
INLINE truths diverged(const Moments *m) { return !(speed_squared(m) < (reals)(REAL(1.0) / 3)); }

void raise_alarm(global Alarm *alarm, const ulong step, const int3 cell) {
    if (atomic_xchg(&alarm->raised, 1) == 0) {
        alarm->step = step + 1;
        vstore3(convert_uint3(cell), 0, alarm->cell);
    }
}
