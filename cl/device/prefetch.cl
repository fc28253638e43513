// Asks for a value to be brought into the cache, which takes no register while it is on its way.

__attribute__((always_inline))
static inline void prefetch_value(global const void *address) {
#ifdef __NV_CL_C_VERSION
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#elif defined(__clang__) && defined(__x86_64__)
    // pocl's `prefetch` does nothing.
    __builtin_prefetch(address);
#else
    prefetch((global const uchar *)address, 1);
#endif
}
