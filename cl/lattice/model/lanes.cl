// Number types for LANES neighbouring cells at once, so that one source serves every vector width
// and precision.
//
//   real, reals      the type of arithmetic: one value, and one value for each lane
//   stored, storeds  the type that memory holds
//   truths           the result of comparing reals
//
// Expects:
//   BITS: the bits of a stored value: 16, 32 or 64
//   LANES: the cells that one work-item takes

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#if BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL_TYPE double
#define TRUTH_TYPE long
#define REAL(literal) (literal)
#else
#define REAL_TYPE float
#define TRUTH_TYPE int
#define REAL(literal) (literal##f)
#endif

#if BITS == 16
#define STORED_TYPE ushort
#else
#define STORED_TYPE REAL_TYPE
#endif

#if LANES == 1
#define WIDE(name) name
#define GATHER(lanes) ((lanes)[0])
#define SCATTER(values, lanes) ((lanes)[0] = (values))
#else
#define WIDE(name) PASTE(name, LANES)
#define GATHER(lanes) WIDE(vload)(0, lanes)
#define SCATTER(values, lanes) WIDE(vstore)(values, 0, lanes)
#endif

typedef REAL_TYPE real;
typedef PASTE(REAL_TYPE, 4) real4;
typedef WIDE(REAL_TYPE) reals;
typedef WIDE(TRUTH_TYPE) truths;
typedef STORED_TYPE stored;
typedef WIDE(STORED_TYPE) storeds;

#if LANES == 1
#define ANY(truths) (truths)
#elif defined(__x86_64__)
// pocl's `any` branches lane by lane.
INLINE bool ANY(const truths mask) {
    TRUTH_TYPE lanes[LANES], joined = 0;
    SCATTER(mask, lanes);
    UNROLL for (int lane = 0; lane < LANES; lane++) joined |= lanes[lane];
    return joined;
}
#else
#define ANY(truths) any(truths)
#endif

// A population's difference from rest is far below 2. Scaling that range up to the largest half
// keeps small differences clear of the subnormals, and a power of two costs no digit.
#define HALF_SCALE 0x1p15f

INLINE reals decode(const storeds bits) {
#if BITS == 16
    return WIDE(vload_half)(0, (const half *)&bits) * (1 / HALF_SCALE);
#else
    return bits;
#endif
}

INLINE storeds encode(const reals values) {
#if BITS == 16
    storeds bits;
    PASTE(WIDE(vstore_half), _rte)(values * HALF_SCALE, 0, (half *)&bits);
    return bits;
#else
    return values;
#endif
}

// A plane of reals has one value for each cell, in rows like those of the populations.
#define LANES_OF(plane, at) (*(global reals *)((plane) + (at)))
