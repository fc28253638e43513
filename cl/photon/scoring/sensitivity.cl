// Chooses the photons that a detector has seen, so that they can be traced again (photon replay,
// after Yao, Intes and Fang, Biomed. Opt. Express 9, 4588 (2018)). One work-item takes one photon.
//
// Expects:
//   DETECTED, ABORTED: history bits

#include "device/atomic.cl"
#include "photon/photon.cl"
#include "photon/scoring/bands.cl"
#include "photon/source/slot.cl"
#include "photon/vector.cl"

// The solid that has detected a photon or NONE, and the bits of its time.
INLINE int2 arrival_of(global const PhotonRecord *photon) {
    return (int2)(history_of(photon) & DETECTED ? photon->last.y : NONE,
                  as_int(photon->position_time.w));
}

kernel void note_arrivals(global const PhotonRecord *restrict photons, const uint count,
                          global int2 *restrict arrivals) {
    if (get_global_id(0) < count) arrivals[get_global_id(0)] = arrival_of(photons + get_global_id(0));
}

// Ends all new photons but those of `source` that reached one of the `solids` within the `gate` of
// times, and counts these by group. Any source will do if that is UINT_MAX.
kernel void choose_photons(BATCH_PARAMETERS, global int2 *restrict arrivals,
                           global const uchar *restrict solids, const uint source, const float2 gate,
                           const uint groups, global ulong *restrict counts,
                           global uchar *restrict chosen) {
    Slot slot;
    if (!FIND_SLOT(&slot)) return;
    const size_t n = get_global_id(0);
    const float time = as_float(arrivals[n].y);
    chosen[n] = arrivals[n].x != NONE && solids[arrivals[n].x] && time >= gate.x && time < gate.y &&
                (source == UINT_MAX || slot.source == source);
    if (chosen[n]) atomic_add_64(counts + group_of(photons[n].name.xyz, groups), 1);
    else photons[n].direction_history.w = as_float(ABORTED);
}

// Counts the chosen photons that have not arrived as they did before.
kernel void compare_arrivals(global const PhotonRecord *restrict photons, const uint count,
                             global const int2 *restrict arrivals,
                             global const uchar *restrict chosen, const uint index,
                             global ulong *restrict counts) {
    const size_t n = get_global_id(0);
    if (n < count && chosen[n] && any(arrival_of(photons + n) != arrivals[n]))
        atomic_add_64(counts + index, 1);
}
