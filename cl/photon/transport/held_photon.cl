// A photon that the transport holds, with all that its next step needs.

#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/transport/retry.cl"
#include "photon/vector.cl"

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
