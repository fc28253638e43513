// Cherenkov light and scintillation from the straight steps of charged particles. Energies are in
// MeV. A step lies in the material at its midpoint.
//
// Expects:
//   CHERENKOV, SCINTILLATION: history bits

#include "distribution.cl"
#include "photon/geometry/scene.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/source/slot.cl"
#include "photon/source/step.cl"
#include "photon/vector.cl"

#define FINE_STRUCTURE 7.2973526e-3f
#define SPECTRAL_SAMPLES 256
#define MAX_TRIES 100000

INLINE float index_at(const World *w, const int medium, const float wavelength) {
    return medium_at(&w->optics, medium,
                     wavelength_bin(w->optics.knots, w->optics.intervals, wavelength))
        .index;
}

// The Frank-Tamm spectrum is uniform in the wave number, apart from the squared sine of the
// Cherenkov angle.
INLINE float wavelength_at(const float2 band, const float fraction) {
    return clamp(1 / mix(1 / band.y, 1 / band.x, fraction), band.x, band.y);
}

INLINE float sine_squared(const float beta, const float index) {
    return fmax(1 - 1 / (beta * index * beta * index), 0.0f);
}

// Above a mean of 10, a width other than Poisson's makes the number Gaussian, as in Geant4.
INLINE uint scintillation_photons(const float mean, const float resolution_scale,
                                  const uint4 counter, const ulong seed) {
    if (resolution_scale == 1 || mean <= 10) return poisson_from(mean, counter, key_of(seed));
    const float z = gaussian_from(philox(counter, key_of(seed)).xy);
    return convert_uint_sat_rte(fma(resolution_scale * sqrt(mean), z, mean));
}

// Samples each step's number of Cherenkov photons within the band, and of scintillation photons.
kernel void count_light(global Step *restrict steps, const uint count, WORLD_PARAMETERS,
                        const uint source, const float2 band, global uint2 *restrict counts) {
    if (get_global_id(0) >= count) return;
    const World world = WORLD;
    Step step = steps[get_global_id(0)];
    const float3 chord = step.to_time.xyz - step.from_time.xyz;
    const float path = step.length > 0 ? step.length : sqrt(fma_dot(chord, chord));
    counts[get_global_id(0)] = 0;
    if (path == 0 && step.deposit == 0) return;
    step.medium = medium_around(&world, along(step.from_time.xyz, 0.5f, chord));

    float sum = 0;
    step.max_index =
        fmax(index_at(&world, step.medium, band.x), index_at(&world, step.medium, band.y));
    const Table table = table_of(&world.optics, step.medium);
    for (uint n = 0; n <= table.intervals; n++) {
        const float knot = clamp(table.knots[n], band.x, band.y);
        step.max_index = fmax(step.max_index, index_at(&world, step.medium, knot));
    }
    for (int n = 0; n < SPECTRAL_SAMPLES && step.beta * step.max_index > 1; n++) {
        const float wavelength = wavelength_at(band, (n + 0.5f) / SPECTRAL_SAMPLES);
        sum += sine_squared(step.beta, index_at(&world, step.medium, wavelength));
    }
    const float cherenkov = 2 * M_PI_F * FINE_STRUCTURE * step.charge * step.charge * path *
                            (1 / band.x - 1 / band.y) * sum / SPECTRAL_SAMPLES;

    const MaterialProperties material = properties[step.medium].material;
    const float quenching = path > 0 ? 1 + material.birks * step.deposit / path : 1;
    uint4 counter = source_counter(source, step.event, step.rank);
    const uint cherenkov_count = poisson_from(cherenkov, counter, key_of(seed));
    counter.w = 1 << 16;
    const uint scintillation_count = scintillation_photons(
        material.light_yield * step.deposit / quenching, material.resolution_scale, counter, seed);
    counts[get_global_id(0)] = (uint2)(cherenkov_count, scintillation_count);
    steps[get_global_id(0)] = step;
}

// `step_ends` holds the running sums of those two counts, and `starts` the sum before each event.
kernel void emit_along_steps(BATCH_PARAMETERS, const uint source, global const Step *restrict steps,
                             const uint step_count, global const ulong *restrict step_ends,
                             global const ulong *restrict starts, WORLD_PARAMETERS,
                             const float2 band) {
    Slot slot;
    if (!FIND_SLOT(&slot) || slot.source != source) return;
    const World world = WORLD;
    const uint span = first_above(step_ends, 2 * step_count, starts[slot.event] + slot.rank);
    const Step step = steps[span / 2];
    Photon p = new_photon(slot.name);
    const uint4 bits = next_bits(&p, seed);
    const float4 start = mix(step.from_time, step.to_time, uniform_from(bits.w));
    p.position = start.xyz;
    p.time = start.w;

    if (span % 2) {
        const uint4 values = next_bits(&p, seed);
        p.direction = isotropic(bits.x, bits.y);
        p.polarization = perpendicular_to(p.direction, uniform_from(bits.z));
        global const float *component = distributions + properties[step.medium].material.components;
        while (component[0] <= uniform_left_over(bits)) component += 3;
        p.wavelength = draw_from(distributions, as_uint(component[1]), values.xy);
        p.time += draw_from(distributions, as_uint(component[2]), values.zw);
        p.history = SCINTILLATION;
    } else {
        float square = 0;
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            const uint4 trial = next_bits(&p, seed);
            p.wavelength = wavelength_at(band, uniform_from(trial.x));
            square = sine_squared(step.beta, index_at(&world, step.medium, p.wavelength));
            if (uniform_from(trial.y) * sine_squared(step.beta, step.max_index) < square) break;
        }
        // The electric field lies in the plane of the track and the photon.
        // A path that ends where it began has no direction of its own.
        const float3 chord = step.to_time.xyz - step.from_time.xyz;
        const float3 track = fma_dot(chord, chord) > 0 ? unit(chord) : isotropic(bits.y, bits.z);
        const float3 radial = perpendicular_to(track, uniform_from(bits.x));
        p.direction = along(sqrt(1 - square) * track, sqrt(square), radial);
        p.polarization = along(-sqrt(square) * track, sqrt(1 - square), radial);
        p.history = CHERENKOV;
    }
    photons[get_global_id(0)] = pack(&p, world.geometry.origin, NONE);
}
