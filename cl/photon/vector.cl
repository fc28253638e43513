// Vector algebra in three dimensions. OpenCL's `dot` and `cross` leave their rounding to the
// vendor, but the geometry's error bounds depend on it, so these use explicit fused multiply-adds.

#define INLINE static inline __attribute__((always_inline))

// In place of an index.
#define NONE (-1)

// NVIDIA documents its reciprocal as accurate to the last place, its roots and powers to two
// places, and the other functions to about 2^-21. Other vendors promise nothing of their native
// functions. All take scalars. Angles are from -pi to pi.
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
