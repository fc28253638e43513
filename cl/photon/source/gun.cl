// Tracks an electron or a muon through the scene and writes its steps, with one work-item per
// event. The particle loses the mean ionisation energy and undergoes multiple scattering, as in the
// Particle Data Group's review "Passage of particles through matter". Energies are in MeV.
//
// Expects:
//   GUN_STEPS: the number of steps in which a particle stops
//   PROBING: whether faces are examined by probe.cl

#include "photon/geometry/face.cl"
#include "photon/geometry/locate.cl"
#include "photon/geometry/scene.cl"
#include "photon/optics/tables.cl"
#include "photon/photon.cl"
#include "photon/source/slot.cl"
#include "photon/source/step.cl"
#include "photon/vector.cl"

#define ELECTRON_MASS 0.51099895f
// 4 pi N r^2 m c^2, in MeV cm^2 / mol.
#define BETHE 0.307075f

// The density effect, by the general formula of Sternheimer and Peierls, Phys. Rev. B 3, 3681
// (1971).
INLINE float density_effect(const MaterialProperties *matter, const float beta_gamma) {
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

// The stopping power in MeV per metre. The formulas fail for a slow particle, but its remaining
// range is then negligible.
INLINE float stopping_power(const MaterialProperties *matter, const float mass,
                            const float energy) {
    const float tau = fmax(energy / mass, 2e-3f), gamma = 1 + tau, momentum2 = tau * (tau + 2);
    const float beta2 = momentum2 / (gamma * gamma), ratio = ELECTRON_MASS / matter->excitation;
    float terms;
    if (mass < 1) {
        terms = 2 * log(tau * ratio) + log((tau + 2) / 2) + 1 - beta2 +
                (tau * tau / 8 - (2 * tau + 1) * M_LN2_F) / (gamma * gamma);
    } else {
        const float mass_ratio = ELECTRON_MASS / mass;
        terms = 2 * log(2 * momentum2 * ratio) - log(1 + (2 * gamma + mass_ratio) * mass_ratio) -
                2 * beta2;
    }
    terms -= density_effect(matter, sqrt(momentum2));
    return 100 * BETHE / 2 * matter->electrons * fmax(terms, 1.0f) / beta2;
}

// The square of Highland's scattering angle after so many radiation lengths, without the factor
// that depends on the particle.
INLINE float spread_after(const float lengths) {
    const float logarithm = 1 + 0.038f * log(fmax(lengths, 1e-5f));
    return lengths * logarithm * logarithm;
}

kernel void track_particles(global Step *restrict steps, const uint events, const uint first_event,
                            WORLD_PARAMETERS, const uint source, const float4 position_time,
                            const float4 direction_energy, const float mass, const uint capacity,
                            global uint *unfinished) {
    if (get_global_id(0) >= events) return;
    const World world = WORLD;
    const uint event = first_event + get_global_id(0);
    uint4 counter = source_counter(source, event, UINT_MAX);
    float4 at = position_time;
    float3 direction = direction_energy.xyz;
    if (fma_dot(direction, direction) == 0) {
        const uint4 bits = philox(counter, key_of(seed));
        direction = isotropic(bits.x, bits.y);
    }
    float energy = direction_energy.w, lengths = 0;
    int medium = medium_around(&world, at.xyz);

    for (uint rank = 0, left = GUN_STEPS; rank < capacity; rank++) {
        Step step = {at, at, 0, 1, 0, event, rank, NONE, 0, 0};
        const MaterialProperties matter = properties[medium].material;
        const bool empty = matter.electrons == 0;
        // The energy is divided among the remaining steps. A step that ends at a face is extra.
        float loss = empty ? 0 : energy / max(left, 1u);
        float path = empty ? INFINITY : loss / stopping_power(&matter, mass, energy - loss / 2);
        Face face;
        const bool crosses =
            energy > 0 && first_face(&world.geometry, at.xyz, direction, path, &face);
        if (crosses) {
            loss *= face.distance / path;
            path = face.distance;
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
            if (rank == capacity - 1 && energy > 0) atomic_inc(unfinished);
            if (crosses) {
                at.xyz = leave_face(&face, -1);
                medium = PROBING ? medium_around(&world, at.xyz) : face.beyond.medium;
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
                                       perpendicular_to(direction, uniform_from(bits.y))));
            }
        }
        steps[get_global_id(0) * capacity + rank] = step;
    }
}
