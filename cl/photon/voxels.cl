// Works out the cells of a varying material from its formulas, a work-item for each.

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double3 real3;
#define REAL(literal) (literal)
#else
typedef float real;
typedef float3 real3;
#define REAL(literal) (literal##f)
#endif

// Where a field's cells lie, in cells of the material's grid.
typedef struct {
    float4 first, step;
    int4 size;  // the last is the length of a row in memory
} Frame;

INLINE size_t place_in(const Frame frame, const int3 cell) {
    const float3 at = fma(convert_float3(cell), frame.step.xyz, frame.first.xyz);
    const int3 own = clamp(convert_int3_sat_rtn(at), (int3)0, frame.size.xyz - 1);
    return ((size_t)own.z * frame.size.y + own.y) * frame.size.w + own.x;
}

#define FIELD_PARAMETER(k) , global const FIELD_TYPE_##k *restrict field##k
#define FIELD(k) ((real)field##k[place_in(frames[k], cell)])
#define IS_SOLID(cell) (solid >= 0 && flags[place_in(frames[0], cell)] == solid)

// A cell in which the first field is `solid` takes the mean of the nearest that are not, so that
// rays along a body see no false gradient. `fault` gets a cell whose values are not physical.
kernel void fill_voxels(global float4 *restrict voxels, const ulong head, global int4 *fault,
                        const int material, const float least_change,
                        global const real *restrict number, global const Frame *restrict frames,
                        global const uchar *restrict flags,
                        const int solid FOR_FIELDS(FIELD_PARAMETER)) {
    const int3 own = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    const int3 last = as_int4(voxels[head + 2]).xyz;
    if (any(own > last)) return;
    real3 sum = 0;
    int count = 0;
    for (int reach = 0; reach <= 3 && count == 0; reach++) {
        const int side = reach < 3 ? 2 * reach + 1 : 1;
        for (int n = 0; n < side * side * side; n++) {
            const int3 cell = own + (int3)(n % side, n / side % side, n / side / side) - side / 2;
            if (any(cell < 0 || cell > last) || (reach < 3 && IS_SOLID(cell))) continue;
            const real x = cell.x, y = cell.y, z = cell.z;
            sum += (real3)(FORMULAS);
            count++;
        }
    }
    float3 values = convert_float3(sum / count);
    const int3 sound = isfinite(values) && values >= (float3)(least_change, 0, 0);
    if (!all(sound)) {
        if (atomic_cmpxchg((global int *)fault + 3, 0,
                           3 * material + (sound.x ? sound.y ? 3 : 2 : 1)) == 0) {
            vstore3(own, 0, (global int *)fault);
        }
        values = 0;
    }
    voxels[head + 3 + ((size_t)own.z * (last.y + 1) + own.y) * (last.x + 1) + own.x] =
        (float4)(values, 0);
}
