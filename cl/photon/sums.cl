// Sums of 64 bits in fixed point, which neither saturate nor depend on their order.

// A photon's whole weight.
#define WEIGHT_ONE 0x1p30f

#ifdef __NV_CL_C_VERSION
// Unlike `atom_add` this waits for no answer, which halves the time of a fluence.
INLINE void add_to(global ulong *sum, const ulong amount) {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(sum), "l"(amount));
}
#elif defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE void add_to(global ulong *sum, const ulong amount) { atom_add(sum, amount); }
#else
INLINE void add_to(global ulong *sum, const ulong amount) {
    global uint *words = (global uint *)sum;
    const uint low = amount, high = (amount >> 32) + (atomic_add(words, low) + low < low);
    if (high) atomic_add(words + 1, high);
}
#endif

INLINE ulong fixed(const float value, const float one) { return (ulong)fma(value, one, 0.5f); }
