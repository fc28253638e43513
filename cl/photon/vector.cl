// Vectors in three dimensions. The built-in functions leave their rounding to the vendor, and the
// geometry's error bounds need to know it.

#define INLINE static inline __attribute__((always_inline))

// NVIDIA states that its fast inverse is good to the last place, and the others to about 2^-21;
// other makers need not. The angles are from 0 to 2 half turns.
#ifdef __NV_CL_C_VERSION
#define ROUGH_INVERSE(x) native_recip(x)
#define ROUGH_LOG(x) native_log(x)
#define ROUGH_COSPI(x) (-native_cos(M_PI_F * ((x) - 1)))
#define ROUGH_SINPI(x) (-native_sin(M_PI_F * ((x) - 1)))
#else
#define ROUGH_INVERSE(x) (1 / (x))
#define ROUGH_LOG(x) log(x)
#define ROUGH_COSPI(x) cospi(x)
#define ROUGH_SINPI(x) sinpi(x)
#endif

INLINE float inner(const float3 a, const float3 b) {
    return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

INLINE float3 outer(const float3 a, const float3 b) { return fma(a.yzx, b.zxy, -a.zxy * b.yzx); }

INLINE float3 along(const float3 from, const float distance, const float3 direction) {
    return fma((float3)distance, direction, from);
}

INLINE float3 unit(const float3 a) { return a * rsqrt(inner(a, a)); }

// The unit vector at a fraction of a full turn about the unit vector `axis`. The frame is that of
// Duff et al., J. Comput. Graph. Tech. 6, 1 (2017).
INLINE float3 around(const float3 axis, const float turns) {
    const float sign = copysign(1.0f, axis.z), a = -1 / (sign + axis.z), b = axis.x * axis.y * a;
    const float3 first = (float3)(fma(sign * axis.x * axis.x, a, 1.0f), sign * b, -sign * axis.x);
    const float3 second = (float3)(b, fma(axis.y * axis.y, a, sign), -axis.y);
    return along(cospi(2 * turns) * first, sinpi(2 * turns), second);
}

// What rounding took from `sum = a + b` (Knuth's two-sum).
INLINE float3 rounding_of(const float3 a, const float3 b, const float3 sum) {
    const float3 b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

// Positions are stored as the sum of two floats and worked on relative to the scene's origin, so a
// scene far from zero loses no digits.
INLINE float3 relative_to(const float3 origin, const float3 position, const float3 residual) {
    const float3 difference = position - origin;
    return difference + (rounding_of(position, -origin, difference) + residual);
}
