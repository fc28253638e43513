// Cherenkov light and scintillation from the straight steps of charged particles. Energies are in
// MeV. A step lies in the material that is found at its middle.

typedef struct {
    float4 from_time;  // relative to the scene's origin
    float4 to_time;
    float beta;
    float charge;
    float deposit;
    uint event;  // of the run, not of the block
    uint rank;   // among the event's steps
    int medium;  // set by count_light
    float top_index;
    uint unused;
} Step;

#define FINE_STRUCTURE 7.2973526e-3f
#define SPECTRAL_SAMPLES 256
#define MOST_TRIES 100000

INLINE float index_at(const World *w, const int medium, const float wavelength) {
    return medium_at(w, medium, colour_of(w->knots, w->intervals, wavelength)).index;
}

// Frank and Tamm's spectrum is even in the wave number, but for the sine of the cone's angle.
INLINE float wavelength_at(const float2 band, const float share) {
    return clamp(1 / mix(1 / band.y, 1 / band.x, share), band.x, band.y);
}

INLINE float sine_squared(const float beta, const float index) {
    return fmax(1 - 1 / (beta * index * beta * index), 0.0f);
}

// Draws each step's number of Cherenkov photons within the band, and of scintillation photons.
kernel void count_light(global Step *restrict steps, const uint count, WORLD_PARAMETERS,
                        const uint source, const float2 band, global uint2 *restrict counts) {
    if (get_global_id(0) >= count) return;
    const World world = WORLD;
    Step step = steps[get_global_id(0)];
    const float3 way = step.to_time.xyz - step.from_time.xyz;
    const float path = sqrt(inner(way, way));
    counts[get_global_id(0)] = 0;
    if (path == 0 && step.deposit == 0) return;
    step.medium = medium_around(&world, along(step.from_time.xyz, 0.5f, way));

    float sum = 0;
    step.top_index =
        fmax(index_at(&world, step.medium, band.x), index_at(&world, step.medium, band.y));
    for (uint n = 0; n <= intervals; n++) {
        const float knot = clamp(knots[n], band.x, band.y);
        step.top_index = fmax(step.top_index, index_at(&world, step.medium, knot));
    }
    for (int n = 0; n < SPECTRAL_SAMPLES && step.beta * step.top_index > 1; n++) {
        const float wavelength = wavelength_at(band, (n + 0.5f) / SPECTRAL_SAMPLES);
        sum += sine_squared(step.beta, index_at(&world, step.medium, wavelength));
    }
    const float cherenkov = 2 * M_PI_F * FINE_STRUCTURE * step.charge * step.charge * path *
                            (1 / band.x - 1 / band.y) * sum / SPECTRAL_SAMPLES;

    const Traits own = traits[step.medium];
    const float quenching = path > 0 ? 1 + own.birks * step.deposit / path : 1;
    uint4 counter = source_counter(source, step.event, step.rank);
    const uint cone = poisson_from(cherenkov, counter, key_of(seed));
    counter.w = 1 << 16;
    const uint flash =
        poisson_from(own.light_yield * step.deposit / quenching, counter, key_of(seed));
    counts[get_global_id(0)] = (uint2)(cone, flash);
    steps[get_global_id(0)] = step;
}

// `step_ends` has the running sums of those two counts, and `starts` that before each event.
kernel void emit_along_steps(BATCH_PARAMETERS, const uint source, global const Step *restrict steps,
                             const uint step_count, global const ulong *restrict step_ends,
                             global const ulong *restrict starts, WORLD_PARAMETERS,
                             const float2 band) {
    Slot slot;
    if (!FIND_SLOT(&slot) || slot.source != source) return;
    const World world = WORLD;
    const uint share = first_above(step_ends, 2 * step_count, starts[slot.event] + slot.rank);
    const Step step = steps[share / 2];
    Photon p = unborn(slot.name);
    const uint4 bits = next_bits(&p, seed);
    const float4 start = mix(step.from_time, step.to_time, uniform_from(bits.w));
    p.position = start.xyz;
    p.time = start.w;

    if (share % 2) {
        const uint4 values = next_bits(&p, seed);
        p.direction = isotropic(bits.x, bits.y);
        p.polarization = around(p.direction, uniform_from(bits.z));
        p.wavelength = draw_from(pool, traits[step.medium].flash_spectrum, values.xy);
        p.time += draw_from(pool, traits[step.medium].flash_delay, values.zw);
        p.history = SCINTILLATION;
    } else {
        float square = 0;
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            const uint4 trial = next_bits(&p, seed);
            p.wavelength = wavelength_at(band, uniform_from(trial.x));
            square = sine_squared(step.beta, index_at(&world, step.medium, p.wavelength));
            if (uniform_from(trial.y) * sine_squared(step.beta, step.top_index) < square) break;
        }
        // The electric field lies in the plane of the track and the photon.
        const float3 track = unit(step.to_time.xyz - step.from_time.xyz);
        const float3 radial = around(track, uniform_from(bits.x));
        p.direction = along(sqrt(1 - square) * track, sqrt(square), radial);
        p.polarization = along(-sqrt(square) * track, sqrt(1 - square), radial);
        p.history = CHERENKOV;
    }
    photons[get_global_id(0)] = pack(&p, world.geometry.origin, NONE);
}
