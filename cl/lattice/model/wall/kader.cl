// The thermal law of the wall of Kader, Int. J. Heat Mass Transfer 24, 1541 (1981). It holds for
// any scalar, with the Schmidt number in place of the Prandtl number.

#include "lattice/model/lanes.cl"

// The difference between the scalar's value at the wall and at the height y+, over its flux per
// friction velocity. `roughness` is the sand roughness in wall units.
INLINE float scalar_in_wall_units(const float y, const float prandtl, const float roughness) {
    const float slope = 2.12f, peclet = prandtl * y;
    const float gamma = 0.01f * peclet / (pown(peclet, -3) + 5 / (y * y));
    const float offset = pown(3.85f * cbrt(prandtl) - 1.3f, 2) + slope * log(prandtl);
    const float smooth = peclet * exp(-gamma) + (slope * log1p(y) + offset) * exp(-1 / gamma);
    if (roughness <= 5) return smooth;

    // A wall is fully rough from 70 wall units on, where it has the resistance of Dipprey and
    // Sabersky, Int. J. Heat Mass Transfer 6, 329 (1963).
    const float rough =
        slope * log(y / roughness) + 5.19f * pow(roughness, 0.2f) * pow(prandtl, 0.44f);
    return mix(smooth, fmax(rough, 1.0f), fmin(log(roughness / 5) / log(70.0f / 5), 1.0f));
}
