// Gathers the detected photons' rows of path_lengths.cl, in the order of the photons. A work-item
// takes a block of them.
//
// Expects:
//   DETECTED: a history bit
//   BLOCK: the photons in a block

#include "device/atomic.cl"
#include "photon/photon.cl"

// Counts each block's hits, and adds their rows to one of the `copies` of their solid's sums. The
// low and the high half of each number have a sum each, so that none overflows.
kernel void sum_paths(global const PhotonRecord *restrict photons, const uint count,
                      global const ulong *restrict rows, const uint width,
                      global uint *restrict hits, const uint solids, const uint copies,
                      global ulong *restrict sums) {
    const size_t block = get_global_id(0), end = min((size_t)count, (block + 1) * BLOCK);
    if (block * BLOCK >= count) return;
    uint found = 0;
    for (size_t n = block * BLOCK; n < end; n++) {
        if (!(history_of(photons + n) & DETECTED)) continue;
        found++;
        const uint solid = photons[n].last.y;
        global ulong *own = sums + 2 * (block % copies * solids + solid) * width;
        for (uint k = 0; k < width && solid < solids; k++) {
            const ulong value = rows[n * width + k];
            atomic_add_64(own + 2 * k, (uint)value);
            if (value >> 32) atomic_add_64(own + 2 * k + 1, value >> 32);
        }
    }
    hits[block] = found;
}

// `starts` has the number of hits before each block, and `unit` is in metres.
kernel void gather_paths(global const PhotonRecord *restrict photons, const uint count,
                         global const ulong *restrict rows, const uint width,
                         global const uint *restrict starts, const float unit,
                         global uint *restrict scatterings, global float *restrict lengths) {
    const size_t block = get_global_id(0), end = min((size_t)count, (block + 1) * BLOCK);
    if (block * BLOCK >= count) return;
    size_t hit = starts[block];
    for (size_t n = block * BLOCK; n < end; n++) {
        if (!(history_of(photons + n) & DETECTED)) continue;
        scatterings[hit] = rows[n * width];
        for (uint k = 1; k < width; k++)
            lengths[hit * (width - 1) + k - 1] = rows[n * width + k] * unit;
        hit++;
    }
}
