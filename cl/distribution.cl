// Draws from the distributions of `src/photon/distribution.rs`, which lie one after another in a
// pool of floats: the kind, a shift, a count, and then the kind's own numbers.

#include <schlieren/random.cl>

#define FIXED 0
#define GAUSSIAN 1
#define DECAY 2
#define TABLE 3

float draw_from(global const float *pool, const uint at, const uint2 bits) {
    global const float *own = pool + at + 3;
    const int kind = pool[at], count = pool[at + 2];
    const float shift = pool[at + 1], u = uniform_from(bits.y);
    if (kind == FIXED) return shift;
    if (kind == GAUSSIAN) return fma(own[0], gaussian_from(bits), shift);

    // Each row starts with the probability of all rows up to its end.
    const int width = kind == DECAY ? 2 : 4;
    int low = 0, high = count - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (own[width * middle] <= u) low = middle + 1; else high = middle;
    }
    own += width * low;
    if (kind == DECAY) return fma(own[1], exponential_from(bits.x), shift);

    // From own[1] to own[2] the density goes from own[3] to 2 - own[3] times its mean there.
    const float v = uniform_from(bits.x) + 0x1p-25f, first = own[3];
    const float share = 2 * v / (first + sqrt(fma(first, first, 4 * (1 - first) * v)));
    return shift + fmin(fma(own[2] - own[1], share, own[1]), own[2]);
}

// The last word of the counter is used up from where it stands.
uint poisson_from(float mean, uint4 counter, const uint2 key) {
    if (mean > 4096) {
        // Cornish and Fisher's expansion, with the skew; the next term is below 0.01 of a count.
        const float z = gaussian_from(philox(counter, key).xy);
        return convert_uint_sat_rte(mean + fma(sqrt(mean), z, (z * z - 1) / 6));
    }
    uint count = 0;
    for (; mean > 0; mean -= 32, counter.w++) {
        const float part = fmin(mean, 32.0f);
        // From the top down, so that a small mean keeps the digits of its rare counts.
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
