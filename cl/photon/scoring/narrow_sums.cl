// A 32-bit sum in front of each 64-bit one. A grid of those takes half as much of the cache, and an
// addition that misses the cache takes many times as long.
//
// No addition can wait to see a carry. Instead it moves the narrow sum into the wide one at random,
// with a probability of its amount over 2^26. So a narrow sum reaches 2^32 with a probability of
// e^-64, and otherwise the total is exact, whatever is drawn.

#include "device/atomic.cl"
#include "photon/vector.cl"

// Adds if `holds`. NVIDIA's then needs no branch, and does not wait for the old value.
INLINE void add_32_if(const bool holds, global uint *sum, const uint amount) {
#ifdef __NV_CL_C_VERSION
    asm volatile(
        "{ .reg .pred p; setp.ne.u32 p, %2, 0; @p red.global.add.u32 [%0], %1; }" ::"l"(sum),
        "r"(amount), "r"((uint)holds));
#else
    if (holds) atomic_add(sum, amount);
#endif
}

// `chance` is the state of the linear congruential generator of Numerical Recipes.
INLINE bool draws_emptying(uint *chance, const ulong amount) {
    *chance = *chance * 1664525u + 1013904223u;
    return amount > *chance >> 6;
}

INLINE void add_narrow(global ulong *wide, global uint *narrow, const ulong amount,
                       const bool empties) {
    if (empties) atomic_add_64(wide, amount + atomic_xchg(narrow, 0));
    else add_32_if(true, narrow, amount);
}

// Empties the narrow sums from `first` on into `count` wide ones.
kernel void widen_sums(global ulong *restrict wide, global uint *restrict narrow, const uint first,
                       const uint count) {
    const size_t n = get_global_id(0);
    if (n < count && narrow[first + n]) atomic_add_64(wide + n, atomic_xchg(narrow + first + n, 0));
}
