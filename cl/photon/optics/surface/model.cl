// What a surface model is given. `src/photon/optics/surface/model.rs` lists the functions that a
// model defines in each role.

#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/vector.cl"

typedef struct {
    int surface;    // its first table, or NONE for a bare interface
    int beyond;     // the material on the far side
    float index;    // the refractive index on the photon's side
    float3 normal;  // toward the photon
    uint4 bits;     // z and w are free for the model, which can also call `next_bits`
    ulong seed;
} SurfaceHit;

// Where a photon is after it has met a surface.
#define NEAR_SIDE 1.0f
#define ON_FACE 0.0f
#define FAR_SIDE (-1.0f)

// The hit must be on a surface, not on a bare interface.
INLINE global const SurfaceParameters *parameters_of(const OpticalTables *optics,
                                                     const SurfaceHit *hit) {
    return &optics->properties[hit->surface].surface.parameters;
}

// Four of a surface's spectra. `table` is a parameter that holds spectra, or counts on from one.
INLINE float4 spectra_at(const OpticalTables *optics, const SurfaceHit *hit, const uint table,
                         const WavelengthBin bin) {
    return table_at(optics, hit->surface + table, bin);
}
