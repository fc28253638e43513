// Evaluates the formulas of a varying material on its voxel grid, with one work-item per cell.
//
// Expects:
//   DOUBLE: whether the formulas are evaluated in double precision
//   FORMULAS: the index difference, the absorption and the scattering, separated by commas
//   FOR_FIELDS: applies a macro to the number of each field that the formulas use
//   FIELD_TYPE_: followed by a field's number, the type of its values

#include "photon/vector.cl"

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

// Maps a cell of the material's grid to a cell of a field.
typedef struct {
    float4 first, step;
    int4 size;  // the last component is the row pitch in memory
} FieldMapping;

INLINE size_t field_index(const FieldMapping mapping, const int3 cell) {
    const float3 at = fma(convert_float3(cell), mapping.step.xyz, mapping.first.xyz);
    const int3 nearest = clamp(convert_int3_sat_rtn(at), (int3)0, mapping.size.xyz - 1);
    return ((size_t)nearest.z * mapping.size.y + nearest.y) * mapping.size.w + nearest.x;
}

#define FIELD_PARAMETER(k) , global const FIELD_TYPE_##k *restrict field##k
#define FIELD(k) ((real)field##k[field_index(mappings[k], cell)])
#define IS_SOLID(cell) (solid >= 0 && flags[field_index(mappings[0], cell)] == solid)

// A cell that is `solid` in the first field takes the mean of the nearest cells that are not, so
// that rays along a body see no false gradient. Its fourth component is 1. `fault` gets one cell
// whose values are not physical.
kernel void fill_voxels(global float4 *restrict voxels, const ulong header, global int4 *fault,
                        const int material, const float least_change,
                        global const real *restrict number,
                        global const FieldMapping *restrict mappings,
                        global const uchar *restrict flags,
                        const int solid FOR_FIELDS(FIELD_PARAMETER)) {
    const int3 center = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    const int3 last = as_int4(voxels[header + 2]).xyz;
    if (any(center > last)) return;
    real3 sum = 0;
    int count = 0;
    for (int reach = 0; reach <= 3 && count == 0; reach++) {
        const int side = reach < 3 ? 2 * reach + 1 : 1;
        for (int n = 0; n < side * side * side; n++) {
            const int3 cell =
                center + (int3)(n % side, n / side % side, n / side / side) - side / 2;
            if (any(cell < 0 || cell > last) || (reach < 3 && IS_SOLID(cell))) continue;
            const real x = cell.x, y = cell.y, z = cell.z;
            sum += (real3)(FORMULAS);
            count++;
        }
    }
    float3 values = convert_float3(sum / count);
    const int3 valid = isfinite(values) && values >= (float3)(least_change, 0, 0);
    if (!all(valid)) {
        if (atomic_cmpxchg((global int *)fault + 3, 0,
                           3 * material + (valid.x ? valid.y ? 3 : 2 : 1)) == 0) {
            vstore3(center, 0, (global int *)fault);
        }
        values = 0;
    }
    voxels[header + 3 + ((size_t)center.z * (last.y + 1) + center.y) * (last.x + 1) + center.x] =
        (float4)(values, IS_SOLID(center) ? 1 : 0);
}
