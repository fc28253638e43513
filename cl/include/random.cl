// Philox4x32-10 of Salmon, Moraes, Dror and Shaw, SC 2011: 128 random bits for a counter and a key.
#pragma once

uint4 philox(uint4 counter, uint2 key) {
#pragma unroll
    for (int round = 0; round < 10; round++) {
        const ulong a = 0xD2511F53ul * counter.x, b = 0xCD9E8D57ul * counter.z;
        counter = (uint4)((uint)(b >> 32) ^ counter.y ^ key.x, (uint)b,
                          (uint)(a >> 32) ^ counter.w ^ key.y, (uint)a);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return counter;
}

// Uniform in [0, 1), from the upper 24 bits.
float uniform_from(const uint bits) { return (bits >> 8) * 0x1p-24f; }

// A further uniform number, from the low bytes that uniform_from leaves over in y, z and w.
float uniform_left_over(const uint4 bits) {
    return ((bits.y & 255) << 16 | (bits.z & 255) << 8 | (bits.w & 255)) * 0x1p-24f;
}

// Exponential with mean 1. All 32 bits go in, which carries the tail out to 23.
float exponential_from(const uint bits) { return -log(fma((float)bits, 0x1p-32f, 0x1p-33f)); }

// From two words of random bits, by Box and Muller.
float gaussian_from(const uint2 bits) {
    return sqrt(2 * exponential_from(bits.x)) * cospi(2 * uniform_from(bits.y));
}

// A stream of random numbers, which depends on nothing but its seed and its own number.
typedef struct {
    uint4 counter;
    uint2 key;
} Random;

Random random_stream(const ulong seed, const ulong stream) {
    const Random random = {(uint4)(as_uint2(stream), 0, 0), as_uint2(seed)};
    return random;
}

uint4 random_words(Random *random) {
    const uint4 bits = philox(random->counter, random->key);
    random->counter.w += ++random->counter.z == 0;
    return bits;
}

float random_uniform(Random *random) { return uniform_from(random_words(random).x); }
float random_gaussian(Random *random) { return gaussian_from(random_words(random).xy); }
