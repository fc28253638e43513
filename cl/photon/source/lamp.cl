// What a lamp model is given. A model named NAME defines
//
//   void sample_NAME(const Lamp *, global const float *distributions, const uint4 position_bits,
//                    const uint4 direction_bits, Photon *)
//
// which adds an offset to the photon's position and sets its direction. It may use all of
// `position_bits`, and x and y of `direction_bits`.

#include "photon/photon.cl"
#include "photon/vector.cl"

typedef struct {
    float4 position;
    float4 residual;      // of the position; w is the offset that clears a face of the scene
    float4 direction;     // w is one minus the cosine of the half angle of a cone
    float4 polarization;  // zero for unpolarised light
    float4 half_axes[3];  // of the emitting region
    uint model;           // its tag in LAMP_MODELS
    uint wavelength;      // the offset of a distribution
    uint time;            // the offset of a distribution
    uint detail;          // a flag or an offset whose meaning is up to the model
    uint profile;         // the offset of a table of intensities
} Lamp;

// Maps a point of the region with unit half axes to an offset from the lamp's centre.
INLINE float3 scaled_to_lamp(const Lamp *lamp, const float3 at) {
    return at.x * lamp->half_axes[0].xyz + at.y * lamp->half_axes[1].xyz +
           at.z * lamp->half_axes[2].xyz;
}

INLINE float3 uniform_in_unit_cube(const uint4 bits) {
    return (float3)(uniform_from(bits.x), uniform_from(bits.y), uniform_from(bits.z));
}

// A uniform point in the cylinder of radius 1 from z = -1 to 1.
INLINE float3 uniform_in_cylinder(const uint4 bits) {
    const float3 u = uniform_in_unit_cube(bits);
    return (float3)(sqrt(u.x) * (float2)(cospi(2 * u.y), sinpi(2 * u.y)), 2 * u.z - 1);
}

// Draws an index from a table that holds a count, and then that many cumulative probabilities.
INLINE uint draw_index(global const float *table, const uint bits) {
    uint low = 0, high = as_uint(table[0]) - 1;
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (as_uint(table[1 + middle]) < bits) low = middle + 1;
        else high = middle;
    }
    return low;
}
