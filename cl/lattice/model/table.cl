// Linear interpolation in a formula's table in time.

#include "lattice/model/lanes.cl"

// The table has its number of rows, whether it repeats, the times from 0 on, and then the values.
INLINE real interpolate_table(global const real *table, real time) {
    const int count = table[0];
    global const real *times = table + 2, *values = times + count;
    const real end = times[count - 1];
    time = clamp(table[1] != 0 ? fma(-floor(time / end), end, time) : time, (real)0, end);
    int low = 0, high = count - 1;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (times[middle] <= time) low = middle;
        else high = middle;
    }
    // Two rows may be closer than the precision tells apart.
    const real share = (time - times[low]) / fmax(times[high] - times[low], (real)FLT_MIN);
    return fma(share, values[high] - values[low], values[low]);
}
