// Vector algebra in three dimensions. OpenCL's `dot` and `cross` leave their rounding to the
// vendor, but the geometry's error bounds depend on it, so these use explicit fused multiply-adds.

#define INLINE static inline __attribute__((always_inline))

// NVIDIA documents its reciprocal as accurate to the last place, its roots and powers to two places,
// and the other functions to about 2^-21. Other vendors promise nothing of their native functions.
// All take scalars. Angles are from -pi to pi.
#ifdef __NV_CL_C_VERSION
// The built-in functions guard against subnormal numbers, which takes three more instructions.
#define UNGUARDED(name)                                          \
    INLINE float unguarded_##name(const float x) {               \
        float y;                                                 \
        asm(#name ".approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); \
        return y;                                                \
    }
UNGUARDED(rcp)
UNGUARDED(sqrt)
UNGUARDED(rsqrt)
UNGUARDED(ex2)
UNGUARDED(lg2)
#define FAST_INVERSE(x) unguarded_rcp(x)
#define FAST_SQRT(x) unguarded_sqrt(x)
#define FAST_RSQRT(x) unguarded_rsqrt(x)
#define FAST_EXP(x) unguarded_ex2(M_LOG2E_F * (x))
#define FAST_LOG(x) (M_LN2_F * unguarded_lg2(x))
#define FAST_COS(x) native_cos(x)
#define FAST_SIN(x) native_sin(x)
#else
#define FAST_INVERSE(x) (1 / (x))
#define FAST_SQRT(x) sqrt(x)
#define FAST_RSQRT(x) rsqrt(x)
#define FAST_EXP(x) exp(x)
#define FAST_LOG(x) log(x)
#define FAST_COS(x) cospi(M_1_PI_F * (x))
#define FAST_SIN(x) sinpi(M_1_PI_F * (x))
#endif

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

// The index of the cell that holds a coordinate below 2^24. It is at least 2^24 for all others,
// including negative ones.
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
INLINE float inverse_of_component(const float x) {
    return FAST_INVERSE(copysign(fmax(fabs(x), 1e-20f), x));
}

INLINE float3 inverse_of(const float3 v) {
    return (float3)(inverse_of_component(v.x), inverse_of_component(v.y),
                    inverse_of_component(v.z));
}

INLINE float fma_dot(const float3 a, const float3 b) {
    return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

INLINE float3 fma_cross(const float3 a, const float3 b) {
    return fma(a.yzx, b.zxy, -a.zxy * b.yzx);
}

// The point `from + distance * direction`.
INLINE float3 along(const float3 from, const float distance, const float3 direction) {
    return fma((float3)distance, direction, from);
}

// The first axis along which a vector has this value.
INLINE float3 axis_of(const float3 v, const float value) {
    return v.x == value ? (float3)(1, 0, 0) : v.y == value ? (float3)(0, 1, 0) : (float3)(0, 0, 1);
}

INLINE float3 unit(const float3 a) { return a * FAST_RSQRT(fma_dot(a, a)); }

// The unit vector perpendicular to the unit vector `axis`, at an azimuth given in full turns. The
// orthonormal basis is that of Duff et al., J. Comput. Graph. Tech. 6, 1 (2017).
INLINE float3 perpendicular_to(const float3 axis, const float turns) {
    const float sign = copysign(1.0f, axis.z), a = -1 / (sign + axis.z), b = axis.x * axis.y * a;
    const float3 first = (float3)(fma(sign * axis.x * axis.x, a, 1.0f), sign * b, -sign * axis.x);
    const float3 second = (float3)(b, fma(axis.y * axis.y, a, sign), -axis.y);
    return along(cospi(2 * turns) * first, sinpi(2 * turns), second);
}

// The rounding error of `sum = a + b`, by Knuth's two-sum.
INLINE float3 two_sum_error(const float3 a, const float3 b, const float3 sum) {
    const float3 b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

// Positions are stored as the sum of two floats, and kernels work relative to the scene's origin,
// so a scene far from zero loses no precision.
INLINE float3 relative_to(const float3 origin, const float3 position, const float3 residual) {
    const float3 difference = position - origin;
    return difference + (two_sum_error(position, -origin, difference) + residual);
}
