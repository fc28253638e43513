// Photon weights are summed as 64-bit fixed-point numbers, so that the order does not matter.

#include "photon/vector.cl"

// A weight of 1 in fixed point.
#define WEIGHT_ONE 0x1p30f

INLINE ulong to_fixed_point(const float value, const float one) {
    return (ulong)fma(value, one, 0.5f);
}
