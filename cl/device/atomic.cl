// Atomic addition of 64-bit integers, which OpenCL 1.2 has only as an extension.
//
// `sum` must be aligned to 8 bytes, and holds the total only once the kernel has ended. The addition
// wraps around, so a signed sum works too: cast the pointer and the amount to `ulong`.

#if !defined(__NV_CL_C_VERSION) && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

__attribute__((always_inline))
static inline void atomic_add_64(global ulong *sum, const ulong amount) {
#ifdef __NV_CL_C_VERSION
    // Unlike `atom_add`, a reduction does not wait for the old value. That halves the time that
    // scoring a fluence takes.
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(sum), "l"(amount));
#elif defined(cl_khr_int64_base_atomics)
    atom_add(sum, amount);
#else
    // Two 32-bit additions: the work-item that overflows the low word adds the carry.
    global uint *words = (global uint *)sum;
    const uint low = amount, high = (amount >> 32) + (atomic_add(words, low) + low < low);
    if (high) atomic_add(words + 1, high);
#endif
}
