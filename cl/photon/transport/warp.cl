// Warp votes. A warp is the work-items that a GPU runs in lockstep. NVIDIA's can synchronise and
// vote by an instruction that OpenCL C 1.2 lacks. On other devices each work-item acts as a whole
// warp.

#include "photon/vector.cl"

#define WARP 32

// The number of work-items of the warp for which this holds. All of them must call it.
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

INLINE void sync_warp(void) { count_in_warp(true); }
