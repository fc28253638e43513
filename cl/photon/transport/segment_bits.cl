// The random bits of a segment: Philox4x32-7 of Salmon, Moraes, Dror and Shaw, SC 2011.

#include "photon/photon.cl"
#include "photon/vector.cl"

// The low and the high word of a product. NVIDIA's compiler adds a zero to the high word otherwise.
INLINE uint2 wide_product(const uint a, const uint b) {
#ifdef __NV_CL_C_VERSION
    uint low, high;
    asm("{ .reg .b64 p; mul.wide.u32 p, %2, %3; mov.b64 {%0, %1}, p; }"
        : "=r"(low), "=r"(high)
        : "r"(a), "r"(b));
    return (uint2)(low, high);
#else
    return (uint2)(a * b, mul_hi(a, b));
#endif
}

// The bits for a photon's next segment, of which it may take thousands. Seven rounds of Philox pass
// the same statistical tests as ten, as its authors show. The seed is mixed into the counter, so
// that the keys of the rounds are constants.
INLINE uint4 segment_bits(const Photon *p, const ulong seed) {
    uint4 c = (uint4)(p->name.x, p->name.yz ^ key_of(seed * 0x9E3779B97F4A7C15ul), p->draws);
#pragma unroll
    for (uint round = 0; round < 7; round++) {
        const uint2 a = wide_product(0xD2511F53u, c.x), b = wide_product(0xCD9E8D57u, c.z);
        const uint2 key =
            (uint2)(0xA4093822u, 0x299F31D0u) + round * (uint2)(0x9E3779B9u, 0xBB67AE85u);
        c = (uint4)(b.y ^ c.y ^ key.x, b.x, a.y ^ c.w ^ key.y, a.x);
    }
    return c;
}
