// A trivial kernel for timing the launch overhead, and a slow one for timing the overlap of
// streams.

kernel void count(global uint *launches) { ++*launches; }

kernel void scramble(global uint *words, const uint length, const uint rounds) {
    const uint n = get_global_id(0);
    uint word = n;
    for (uint round = 0; round < rounds; round++) word = word * word + n;
    if (n < length) words[n] = word;
}
