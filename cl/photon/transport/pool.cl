// Each warp keeps as many photons again in a pool in local memory. Its lanes trade those that need
// a ray for those that do not, and later the other way round. So the steps in the bulk and the rays
// are both taken by nearly full warps.

#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/transport/retry.cl"
#include "photon/vector.cl"
#include "photon/warp.cl"

typedef struct {
    uint photon;
    uint steps;  // taken in this call of propagate
} QueuedPhoton;

typedef enum {
    NO_PHOTON,
    IN_BULK,     // its next step is tried there
    NAVIGATING,  // its next step is tried in navigation_loop.cl
    NEEDS_RAY,   // or has no steps left
} Stage;

// What a lane or a slot of the pool holds. `swap_photons` names every field within it.
typedef struct {
    Photon photon;
    WavelengthBin bin;
    Retry retry;
    QueuedPhoton entry;
    Stage stage;
} HeldPhoton;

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

// NVIDIA's compiler keeps a struct in registers only if it is copied field by field.
INLINE void swap_photons(local HeldPhoton *slot, HeldPhoton *own) {
#define SWAP(Type, field)               \
    {                                   \
        const Type other = slot->field; \
        slot->field = own->field;       \
        own->field = other;             \
    }
    SWAP(float3, photon.position)
    SWAP(float3, photon.direction)
    SWAP(float3, photon.polarization)
    SWAP(float, photon.time)
    SWAP(float, photon.wavelength)
    SWAP(uint, photon.history)
    SWAP(uint, photon.draws)
    SWAP(uint3, photon.name)
    SWAP(int, photon.triangle)
    SWAP(int, photon.solid)
    SWAP(int, photon.volume)
    SWAP(int, photon.medium)
    SWAP(float, photon.weight)
    SWAP(uint, bin.interval)
    SWAP(float, bin.fraction)
    SWAP(float, bin.wavelength)
    SWAP(float, retry.cleared)
    SWAP(float, retry.cut)
    SWAP(float, retry.angle)
    SWAP(uint, retry.attempts)
    SWAP(uint, retry.segments)
    SWAP(uint, retry.turns)
    SWAP(uint, entry.photon)
    SWAP(uint, entry.steps)
    SWAP(Stage, stage)
}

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
