// A 32-bit sum in front of each 64-bit one, which then gets only the carries. A grid of those takes
// half as much of the cache, and an addition that misses the cache takes many times as long.

#include "device/atomic.cl"
#include "photon/vector.cl"

// Completes the addition of an amount, whose low word has been added to a narrow sum that was
// `old`.
INLINE void carry_into(global ulong *wide, const uint old, const ulong amount) {
    const ulong carry = (old + amount) >> 32;
    if (carry) atomic_add_64(wide, carry << 32);
}

INLINE void add_narrow(global ulong *wide, global uint *narrow, const ulong amount) {
    carry_into(wide, atomic_add(narrow, (uint)amount), amount);
}

// Empties the narrow sums from `first` on into `count` wide ones.
kernel void widen_sums(global ulong *restrict wide, global uint *restrict narrow, const uint first,
                       const uint count) {
    const size_t n = get_global_id(0);
    if (n < count && narrow[first + n]) atomic_add_64(wide + n, atomic_xchg(narrow + first + n, 0));
}
