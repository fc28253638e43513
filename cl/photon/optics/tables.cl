// The optical properties of the materials and surfaces of a scene.
//
// Expects:
//   NEVER: the length from which a process never happens
//   K_TABLES: whether any absorption is tabulated as the extinction coefficient
//   BENDING: whether any refractive index varies
//   OPAQUE: whether any material has no refractive index
//   OWN_KNOTS: whether each material and surface has its own knots
//   SURFACE_FIELDS: the declarations of the parameters of all surface models

#include "photon/optics/voxel_media.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/vector.cl"

#define SPEED_OF_LIGHT 299792458.0f

// The parameters of all surface models.
typedef struct {
    SURFACE_FIELDS
} SurfaceParameters;

typedef struct {
    uint angles;  // the offset of the angles of incidence at which the surface is tabulated
    int angle_count;
    uint boundary;  // the tag of the model that replaces the Fresnel interface, or 0
    SurfaceParameters parameters;
} SurfaceProperties;

// A distribution is given by its offset in the buffer of distributions.
typedef struct {
    uint wavelength;
    uint delay;
    uint is_stokes_only;  // whether it never raises a photon's energy
} Shifter;

typedef struct {
    Shifter shifters[2];
    float light_yield;       // scintillation photons per MeV
    float birks;             // metres per MeV
    float resolution_scale;  // the width of their number over that of a Poisson distribution
    // The offset of the scintillation's components. Each is its cumulative share, and the bits of
    // the offsets of its wavelength and of its delay.
    uint components;
    float electrons;         // the density times Z / A, in mol/cm^3
    float excitation;        // MeV
    float radiation_length;  // metres
    float anisotropy;        // g of the Henyey-Greenstein phase function
    float second_anisotropy;
    float second_share;      // of the scatterings that have that second g
    uint phase;              // a tabulated phase function in place of those, or UINT_MAX
    uint voxels;             // the offset of the voxel grid, or 0 for a uniform material
    uint is_opaque;
} MaterialProperties;

// The properties of a material or a surface that do not depend on the wavelength.
typedef union {
    MaterialProperties material;
    SurfaceProperties surface;
} OpticalProperties;

// Where a table lies in `knots` and in `tables`, with OWN_KNOTS.
typedef struct {
    uint first_knot;
    uint intervals;
    uint first_row;
} TableSpan;

// A material or a surface is known by the index of its first table. With OWN_KNOTS, `knots` has the
// one interval that all tables cover, then the span of each table, and then their knots.
typedef struct {
    global const float *knots;
    uint intervals;
    global const float8 *tables;
    global const OpticalProperties *properties;
    global const float *distributions;
    global const float4 *voxels;
} OpticalTables;

// A material at one wavelength.
typedef struct {
    float index;
    float slowness;    // seconds per metre
    float absorption;  // per metre
    float scattering;  // Rayleigh scattering, per metre
} Medium;

// `values` holds the phase index, the index that sets the speed, and the absorption and Rayleigh
// scattering lengths.
INLINE Medium medium_of(const float4 values) {
    const Medium medium = {
        values.x,
        values.y * (1 / SPEED_OF_LIGHT),
        values.z < NEVER ? FAST_INVERSE(values.z) : 0,
        values.w < NEVER ? FAST_INVERSE(values.w) : 0,
    };
    return medium;
}

typedef struct {
    global const float *knots;
    uint intervals;
    uint first_row;
} Table;

INLINE Table table_of(const OpticalTables *optics, const int table) {
#if OWN_KNOTS
    const TableSpan span = ((global const TableSpan *)(optics->knots + 2))[table];
    return (Table){optics->knots + span.first_knot, span.intervals, span.first_row};
#else
    return (Table){optics->knots, optics->intervals, table * optics->intervals};
#endif
}

INLINE float4 table_at(const OpticalTables *optics, const int table, const WavelengthBin bin) {
    const Table own = table_of(optics, table);
    return interpolate(optics->tables, own.first_row,
                       OWN_KNOTS ? wavelength_bin(own.knots, own.intervals, bin.wavelength) : bin);
}

INLINE Medium medium_at(const OpticalTables *optics, const int medium, const WavelengthBin bin) {
    const float4 values = table_at(optics, medium, bin);
    Medium result = medium_of(values);
    // A table of the extinction coefficient k holds -4 pi k in place of the absorption length.
    if (K_TABLES && values.z <= 0) {
        global const float *ends = optics->knots + bin.interval;
        const float wavelength =
            OWN_KNOTS ? bin.wavelength : fma(ends[1] - ends[0], bin.fraction, ends[0]);
        result.absorption = fabs(values.z) / wavelength;
    }
    return result;
}

// Light cannot enter a material that has no refractive index.
INLINE bool is_opaque(const OpticalTables *optics, const int medium) {
    return OPAQUE && optics->properties[medium].material.is_opaque;
}

INLINE Voxels voxels_of(const OpticalTables *optics, const int medium) {
    return voxels_at(optics->voxels + optics->properties[medium].material.voxels);
}

INLINE float index_in(const OpticalTables *optics, const int medium, const WavelengthBin bin,
                      const float3 point) {
    const float index = medium_at(optics, medium, bin).index;
    if (!BENDING || !optics->properties[medium].material.voxels) return index;
    const Voxels voxels = voxels_of(optics, medium);
    return index + index_field(&voxels, point).w;
}
