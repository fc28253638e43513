// Each warp keeps as many photons again in a pool in local memory. Its lanes trade those that need
// a ray for those that do not, and later the other way round. So the steps in the bulk and the rays
// are both taken by nearly full warps.

#include "photon/transport/held_photon.cl"
#include "photon/vector.cl"
#include "photon/warp.cl"

// Each lane has a slot.
typedef struct {
    local HeldPhoton *slots;
    local uchar *offered;  // the slots that are on offer, in order
} Pool;

// Lanes without a photon look up its tables too, so it must be a valid one.
INLINE void empty_pool(const Pool *pool) {
    local uchar *bytes = (local uchar *)(pool->slots + lane());
    for (uint k = 0; k < sizeof(HeldPhoton); k++) bytes[k] = 0;
}

INLINE Stage pooled_stage(const Pool *pool) { return pool->slots[lane()].stage; }

// The lanes that `give` trade with the slots that they `offer`, as far as those go. All lanes must
// call it.
INLINE void trade(const Pool *pool, HeldPhoton *own, const bool gives, const bool offers) {
    const uint offers_in_warp = vote(offers), rank = rank_in(vote(gives));
    if (offers) pool->offered[rank_in(offers_in_warp)] = lane();
    sync_warp();
    if (gives && rank < popcount(offers_in_warp))
        swap_photons(pool->slots + pool->offered[rank], own);
    sync_warp();
}
