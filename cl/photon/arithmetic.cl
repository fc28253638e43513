// Small pieces of arithmetic for grids and boxes. Users' kernels do not see these names.

#include "photon/vector.cl"

// NVIDIA's compiler computes a value again wherever it is used, to save a register. These hide from
// it where the value came from.
INLINE float kept(float x) {
#ifdef __NV_CL_C_VERSION
    asm volatile("" : "+f"(x));
#endif
    return x;
}

INLINE float3 kept3(const float3 v) { return (float3)(kept(v.x), kept(v.y), kept(v.z)); }

INLINE uint4 kept_bits(const uint4 bits) {
    const float4 v = as_float4(bits);
    return as_uint4((float4)(kept3(v.xyz), kept(v.w)));
}

INLINE float least(const float3 v) { return fmin(v.x, fmin(v.y, v.z)); }
INLINE float greatest(const float3 v) { return fmax(v.x, fmax(v.y, v.z)); }

// The index of the cell that holds a coordinate below 2^24. It is at least 2^24 for all others,
// including negative ones and -0.
INLINE uint cell_index(const float x) {
#ifdef __NV_CL_C_VERSION
    // The bits of a subnormal number are an integer, and a product is faster than a conversion.
    float subnormal;
    asm("mul.rm.f32 %0, %1, 0f00000001;" : "=f"(subnormal) : "f"(x));
    return as_uint(subnormal);
#else
    return x >= 0 && x < 0x1p24f ? (uint)x : UINT_MAX;
#endif
}

INLINE uint3 cell_indices(const float3 v) {
    return (uint3)(cell_index(v.x), cell_index(v.y), cell_index(v.z));
}

// It is finite even for a component of zero.
INLINE float inverse_of_component(const float x) { return FAST_INVERSE(x + copysign(1e-20f, x)); }

INLINE float3 inverse_of(const float3 v) {
    return (float3)(inverse_of_component(v.x), inverse_of_component(v.y),
                    inverse_of_component(v.z));
}

// The first axis along which a vector has this value.
INLINE float3 axis_of(const float3 v, const float value) {
    return v.x == value ? (float3)(1, 0, 0) : v.y == value ? (float3)(0, 1, 0) : (float3)(0, 0, 1);
}
