// Warp votes. A warp is the work-items that a GPU runs in lockstep, and each is a lane of it.
// NVIDIA's can synchronise and vote by instructions that OpenCL C 1.2 lacks. On other devices each
// work-item acts as a whole warp, and as a whole group.

#include "photon/vector.cl"

#define WARP 32

#ifdef __NV_CL_C_VERSION
#define LANES WARP

INLINE uint vote_among(const uint lanes, const bool holds) {
    uint votes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                 : "=r"(votes)
                 : "r"((uint)holds), "r"(lanes));
    return votes;
}

// A bit for each lane for which this holds. All lanes must call it.
INLINE uint vote(const bool holds) { return vote_among(UINT_MAX, holds); }

// Whether this holds for one in so many of the lanes that happen to be here together.
INLINE bool is_common(const bool holds, const uint one_in) {
    uint present;
    asm volatile("activemask.b32 %0;" : "=r"(present));
    return popcount(vote_among(present, holds)) * one_in >= popcount(present);
}

// Whether this holds for any work-item of the group. All of them must call it.
INLINE bool any_in_group(const bool holds) {
    uint found;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; bar.red.or.pred p, 1, p; selp.u32 %0, 1, 0, p; }"
                 : "=r"(found)
                 : "r"((uint)holds));
    return found;
}

// It also orders the lanes' accesses to local memory.
INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }
#else
#define LANES 1

INLINE uint vote(const bool holds) { return holds; }

INLINE bool is_common(const bool holds, const uint one_in) { return holds; }

INLINE bool any_in_group(const bool holds) { return holds; }

INLINE void sync_warp(void) {}
#endif

INLINE int count_in_warp(const bool holds) { return popcount(vote(holds)) * (WARP / LANES); }

INLINE uint lane(void) { return (uint)get_local_id(0) % LANES; }

// The number of votes by the lanes before this one.
INLINE uint rank_in(const uint votes) { return popcount(votes & ((1u << lane()) - 1)); }
