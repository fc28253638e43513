// Tells each work-item of a source's kernel which photon of which event it emits.

#include "photon/photon.cl"
#include "photon/vector.cl"

// The photons of a block of events are numbered in one sequence: by event, then by source. `ends`
// holds the end of each source's photons in each event, and the batch starts at `first`. Each
// `round` of a repeated schedule has its own event numbers. The numbers within an event start at
// `first_number`.
#define BATCH_PARAMETERS                                                          \
    global PhotonRecord *restrict photons, const uint count, const ulong first,   \
        global const ulong *restrict ends, const uint events, const uint sources, \
        const uint first_event, const ulong first_number, const ulong round
#define FIND_SLOT(slot) \
    find_slot(count, first, ends, events, sources, first_event + round * events, first_number, slot)

typedef struct {
    uint event;  // within the block
    uint source;
    ulong rank;  // among that source's photons in that event
    uint3 name;
} Slot;

// The index of the first of some ascending values that is above `value`.
INLINE uint first_above(global const ulong *values, const uint count, const ulong value) {
    uint low = 0, high = count - 1;
    while (low < high) {
        const uint middle = low + (high - low) / 2;
        if (values[middle] <= value) low = middle + 1;
        else high = middle;
    }
    return low;
}

INLINE ulong end_before(global const ulong *ends, const uint n) { return n == 0 ? 0 : ends[n - 1]; }

INLINE bool find_slot(const uint count, const ulong first, global const ulong *ends,
                      const uint events, const uint sources, const uint first_event,
                      const ulong first_number, Slot *slot) {
    if (get_global_id(0) >= count) return false;
    const ulong serial = first + get_global_id(0);
    const uint span = first_above(ends, events * sources, serial);
    slot->event = span / sources;
    slot->source = span % sources;
    slot->rank = serial - end_before(ends, span);
    const ulong number = first_number + serial - end_before(ends, span - slot->source);
    slot->name = (uint3)((uint)number, (uint)(number >> 32), first_event + slot->event);
    return true;
}

// The counter for random numbers that a source draws once per event, or once per item of an event.
INLINE uint4 source_counter(const uint source, const uint event, const uint item) {
    return (uint4)(item, SOURCE_STREAM | source, event, 0);
}
