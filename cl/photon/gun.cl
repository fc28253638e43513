// Follows an electron or a muon through the scene, a work-item for each event, and writes its
// steps. It loses the mean energy by ionisation and is scattered, as in the Particle Data Group's
// review "Passage of particles through matter". Energies are in MeV.

#define ELECTRON_MASS 0.51099895f
// 4 pi N r^2 m c^2, in MeV cm^2 / mol.
#define BETHE 0.307075f

// The density effect, by the general formula of Sternheimer and Peierls, Phys. Rev. B 3, 3681
// (1971).
INLINE float density_effect(const Traits *matter, const float beta_gamma) {
    const float plasma = 28.816e-6f * sqrt(matter->electrons);
    const float c = 2 * log(matter->excitation / plasma) + 1, x = log10(beta_gamma);
    const bool light = matter->excitation < 100e-6f, gas = matter->electrons < 0.01f;
    const float x1 = gas ? 4 : light ? 2 : 3;
    const float x0 = gas ? fmin(fmax(1.6f, 0.326f * c - 2.5f), 3.0f)
                         : fmax(0.2f, 0.326f * c - (light ? 1.0f : 1.5f));
    if (x < x0) return 0;
    const float left = fmax(x1 - x, 0.0f) / (x1 - x0);
    return 4.60517f * x - c + (c - 4.60517f * x0) * left * left * left;
}

// MeV per metre. The formulas fail for a slow particle, which then has hardly any way to go.
INLINE float stopping_power(const Traits *matter, const float mass, const float energy) {
    const float tau = fmax(energy / mass, 2e-3f), gamma = 1 + tau, momentum2 = tau * (tau + 2);
    const float beta2 = momentum2 / (gamma * gamma), ratio = ELECTRON_MASS / matter->excitation;
    float terms;
    if (mass < 1) {
        terms = 2 * log(tau * ratio) + log((tau + 2) / 2) + 1 - beta2 +
                (tau * tau / 8 - (2 * tau + 1) * M_LN2_F) / (gamma * gamma);
    } else {
        const float share = ELECTRON_MASS / mass;
        terms = 2 * log(2 * momentum2 * ratio) - log(1 + (2 * gamma + share) * share) - 2 * beta2;
    }
    terms -= density_effect(matter, sqrt(momentum2));
    return 100 * BETHE / 2 * matter->electrons * fmax(terms, 1.0f) / beta2;
}

// Highland's width squared after so many radiation lengths, but for the particle's own factor.
INLINE float spread_after(const float lengths) {
    const float logarithm = 1 + 0.038f * log(fmax(lengths, 1e-5f));
    return lengths * logarithm * logarithm;
}

kernel void fire(global Step *restrict steps, const uint events, const uint first_event,
                 WORLD_PARAMETERS, const uint source, const float4 position_time,
                 const float4 direction_energy, const float mass, const uint room,
                 global uint *unfinished) {
    if (get_global_id(0) >= events) return;
    const World world = WORLD;
    const uint event = first_event + get_global_id(0);
    uint4 counter = source_counter(source, event, UINT_MAX);
    float4 at = position_time;
    float3 direction = direction_energy.xyz;
    if (inner(direction, direction) == 0) {
        const uint4 bits = philox(counter, key_of(seed));
        direction = isotropic(bits.x, bits.y);
    }
    float energy = direction_energy.w, lengths = 0;
    int medium = medium_around(&world, at.xyz);

    for (uint rank = 0, left = GUN_STEPS; rank < room; rank++) {
        Step step = {at, at, 0, 1, 0, event, rank, NONE, 0, 0};
        const Traits matter = traits[medium];
        const bool empty = matter.electrons == 0;
        // The energy is shared among the steps that are left. One that ends at a face is extra.
        float loss = empty ? 0 : energy / max(left, 1u);
        float path = empty ? INFINITY : loss / stopping_power(&matter, mass, energy - loss / 2);
        Face face;
        float distance;
        const bool crosses =
            energy > 0 && first_face(&world, at.xyz, direction, path, &face, &distance);
        if (crosses) {
            loss *= distance / path;
            path = distance;
        }
        if (energy > 0 && path < INFINITY) {
            const float tau = (energy - loss / 2) / mass;
            step.beta = sqrt(tau * (tau + 2)) / (1 + tau);
            step.deposit = loss;
            at = (float4)(along(at.xyz, path, direction),
                          at.w + path / (step.beta * SPEED_OF_LIGHT));
            step.to_time = at;
            energy -= loss;
            left -= !crosses;
            if (rank == room - 1 && energy > 0) atomic_inc(unfinished);
            if (crosses) {
                at.xyz = leave(&world, &face, -1);
                medium = face.beyond;
            }
            if (!empty) {
                const float before = spread_after(lengths);
                lengths += path / matter.radiation_length;
                const float width = 13.6f / (step.beta * step.beta * (1 + tau) * mass) *
                                    sqrt(fmax(spread_after(lengths) - before, 0.0f));
                counter.w++;
                const uint4 bits = philox(counter, key_of(seed));
                const float angle = fmin(width * sqrt(2 * exponential_from(bits.x)), M_PI_F);
                direction = unit(along(cos(angle) * direction, sin(angle),
                                       around(direction, uniform_from(bits.y))));
            }
        }
        steps[get_global_id(0) * room + rank] = step;
    }
}
