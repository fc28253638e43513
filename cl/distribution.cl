// Samples the distributions of `src/photon/optics/distribution.rs`. They lie one after another in a
// buffer of floats, each as its kind, a shift, a number of rows, and the rows.

#include <schlieren/random.cl>

#define FIXED 0
#define GAUSSIAN 1
#define DECAY 2
#define TABLE 3
#define RISE_AND_DECAY 4

float draw_from(global const float *distributions, const uint at, const uint2 bits) {
    global const float *row = distributions + at + 3;
    const int kind = distributions[at], count = distributions[at + 2];
    const float shift = distributions[at + 1], u = uniform_from(bits.y);
    if (kind == FIXED) return shift;
    if (kind == GAUSSIAN) return fma(row[0], gaussian_from(bits), shift);

    // Each row starts with the cumulative probability at its end.
    const int width = kind == DECAY ? 2 : 4;
    int low = 0, high = count - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (row[width * middle] <= u) low = middle + 1;
        else high = middle;
    }
    row += width * low;
    if (kind == DECAY) return fma(row[1], exponential_from(bits.x), shift);
    if (kind == RISE_AND_DECAY) {
        // It is the sum of two exponentials. The second takes what is left of u within the row.
        const float rest = (row[0] - u) / (row[0] - row[3]);
        return fma(row[1], exponential_from(bits.x), fma(-row[2], log(rest), shift));
    }

    // The density is linear from row[1] to row[2], and goes from row[3] to 2 - row[3] times its
    // mean.
    const float v = uniform_from(bits.x) + 0x1p-25f, first = row[3];
    const float fraction = 2 * v / (first + sqrt(fma(first, first, 4 * (1 - first) * v)));
    return shift + fmin(fma(row[2] - row[1], fraction, row[1]), row[2]);
}

// Samples a Poisson distribution. It uses the counters from `counter.w` upward.
uint poisson_from(float mean, uint4 counter, const uint2 key) {
    if (mean > 4096) {
        // The Cornish-Fisher expansion with its skewness term. The next term is below 0.01 of a
        // count.
        const float z = gaussian_from(philox(counter, key).xy);
        return convert_uint_sat_rte(mean + fma(sqrt(mean), z, (z * z - 1) / 6));
    }
    uint count = 0;
    for (; mean > 0; mean -= 32, counter.w++) {
        const float part = fmin(mean, 32.0f);
        // Inverting the upper tail keeps the precision of the rare counts of a small mean.
        const float u = fma((float)philox(counter, key).x, 0x1p-32f, 0x1p-33f);
        float term = exp(-part), beyond = -expm1(-part);
        for (int k = 1; u < beyond && term > 1e-30f && (k < part || term > 1e-9f); k++) {
            term *= part / k;
            beyond -= term;
            count++;
        }
    }
    return count;
}
