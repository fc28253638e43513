// Vectors in three dimensions. The built-in functions leave their rounding to the vendor, and the
// geometry's error bounds need to know it.

#define INLINE static inline __attribute__((always_inline))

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
