// Elementwise arithmetic and reductions on arrays.
//
// Expects:
//   T: the element type
//   WRAPPING: the type of the arithmetic, which is unsigned for integers so that they wrap around
//   SUM: the type of a sum
//   LANES: the number of elements in 16 bytes
//   FLOAT, DOUBLE: 1 if T is a floating-point type, and if it is double

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// A chunk is loaded or stored in one 16-byte access.
typedef struct __attribute__((aligned(16))) {
    T lane[LANES];
} Chunk;

#define OPERAND(x) global const T *restrict x, const T x##_scalar, const uint x##_is_array
#define OPERANDS global T *restrict results, const ulong count, OPERAND(left), OPERAND(right)

// The body of a kernel that computes each result from `a` and `b`. A work-item handles one chunk.
#define EACH(expression)                                                           \
    const size_t chunk = get_global_id(0);                                         \
    if ((chunk + 1) * LANES <= count) {                                            \
        Chunk lefts = {{0}}, rights = {{0}}, out;                                  \
        if (left_is_array) lefts = ((global const Chunk *)left)[chunk];            \
        if (right_is_array) rights = ((global const Chunk *)right)[chunk];         \
        for (int n = 0; n < LANES; n++) {                                          \
            const T a = left_is_array ? lefts.lane[n] : left_scalar;               \
            const T b = right_is_array ? rights.lane[n] : right_scalar;            \
            out.lane[n] = (expression);                                            \
        }                                                                          \
        ((global Chunk *)results)[chunk] = out;                                    \
    } else {                                                                       \
        for (size_t n = chunk * LANES; n < count; n++) {                           \
            const T a = left_is_array ? left[n] : left_scalar;                     \
            const T b = right_is_array ? right[n] : right_scalar;                  \
            results[n] = (expression);                                             \
        }                                                                          \
    }

kernel void add(OPERANDS) { EACH((WRAPPING)a + (WRAPPING)b) }
kernel void subtract(OPERANDS) { EACH((WRAPPING)a - (WRAPPING)b) }
kernel void multiply(OPERANDS) { EACH((WRAPPING)a * (WRAPPING)b) }
kernel void negate(OPERANDS) { EACH(-(WRAPPING)a) }

#if FLOAT
kernel void divide(OPERANDS) { EACH(a / b) }
#else
// A CPU traps on division by zero, and on the smallest integer divided by -1.
T quotient(const T a, const T b, global uint *zeros) {
    if (b == 0) return atomic_or(zeros, 1);
    return b < 0 && b == (T)-1 ? (T) - (WRAPPING)a : a / b;
}

kernel void divide(OPERANDS, global uint *zeros) { EACH(quotient(a, b, zeros)) }
#endif

// Each result combines every `width`-th value, so that the reads are coalesced.
#define REDUCTION(name, R, start, expression)                                              \
    kernel void name(global const T *restrict values, const ulong count,                   \
                     global R *restrict results, const ulong width) {                      \
        if (get_global_id(0) >= width) return;                                             \
        R a = start;                                                                       \
        for (size_t n = get_global_id(0); n < count; n += width) {                         \
            const R b = values[n];                                                         \
            a = (expression);                                                              \
        }                                                                                  \
        results[get_global_id(0)] = a;                                                     \
    }

#if FLOAT
REDUCTION(sum, SUM, 0, a + b)
#else
REDUCTION(sum, SUM, 0, (ulong)a + (ulong)b)
#endif
REDUCTION(minimum, T, values[get_global_id(0)], b < a || b != b ? b : a)
REDUCTION(maximum, T, values[get_global_id(0)], b > a || b != b ? b : a)
