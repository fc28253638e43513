// The work-items that a GPU runs in lockstep. NVIDIA's can wait for each other and vote, by an
// instruction that OpenCL C 1.2 has no word for. Elsewhere each counts as a whole warp.

#define WARP 32

// For how many of them this holds. All must ask.
INLINE int count_in_warp(const bool holds) {
#ifdef __NV_CL_C_VERSION
    uint votes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                 : "=r"(votes)
                 : "r"((uint)holds));
    return popcount(votes);
#else
    return holds ? WARP : 0;
#endif
}

INLINE void rejoin_warp(void) { count_in_warp(true); }
