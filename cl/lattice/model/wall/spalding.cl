// The law of the wall of Spalding, J. Appl. Mech. 28, 455 (1961), with a sand roughness.

#include "lattice/model/wall/state.cl"

// Coles's intercept of the logarithmic law on a smooth wall, and Nikuradse's on a fully rough one.
#define SMOOTH_INTERCEPT 5.0f
#define ROUGH_INTERCEPT 8.5f

// The u+ at which u+ y+ is this Reynolds number, by Newton's method on its logarithm. Four steps
// reach single precision for any Reynolds number.
INLINE float smooth_wall_speed(const float reynolds) {
    const float factor = exp(-VON_KARMAN * SMOOTH_INTERCEPT);
    float u = fmin(sqrt(reynolds), 2 * log(reynolds + 3));
    for (int n = 0; n < 4; n++) {
        const float k = VON_KARMAN * u, tail = expm1(k) - k - k * k / 2;
        const float y = u + factor * (tail - k * k * k / 6);
        u -= log(u * y / reynolds) / (1 / u + (1 + factor * VON_KARMAN * tail) / y);
    }
    return u;
}

// Roughness lowers the logarithmic law, by Colebrook's interpolation between the smooth wall and
// the fully rough one. In the viscous sublayer the smooth law gives the lower u+, and holds.
INLINE float spalding_friction_velocity(const float speed, const float height,
                                        const float viscosity, const float roughness) {
    const float reynolds = fmax(speed * height / viscosity, 1e-12f);
    const float smooth = smooth_wall_speed(reynolds);
    const float relative =
        roughness / height * exp(VON_KARMAN * (SMOOTH_INTERCEPT - ROUGH_INTERCEPT));
    float u = smooth;
    for (int n = 0; n < (roughness > 0 ? 4 : 0); n++) {
        const float rough = SMOOTH_INTERCEPT - log(u / reynolds + relative) / VON_KARMAN;
        u = fmin(smooth, fmax(rough, 1.0f));
    }
    return speed / u;
}
