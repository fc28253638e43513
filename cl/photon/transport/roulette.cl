// Russian roulette, which ends photons of low weight without bias.
//
// Expects:
//   DETECTED, ROULETTE: history bits

#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The photon either takes the survival weight or ends, with the probability that keeps its expected
// weight. Returns the weight that it has gained, in fixed point.
INLINE ulong russian_roulette(const ulong seed, Photon *p, const float survival_weight) {
    const float weight = p->weight;
    if (uniform_from(next_bits(p, seed).x) * survival_weight < weight) p->weight = survival_weight;
    else p->history = (p->history & ~DETECTED) | ROULETTE;
    return to_fixed_point(p->weight, WEIGHT_ONE) - to_fixed_point(weight, WEIGHT_ONE);
}
