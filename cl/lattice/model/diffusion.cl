// The relaxation of a scalar's populations, and the state of its mass fixer.
//
// It solves advection and diffusion with a linear equilibrium and two relaxation times. Where
// diffusion is fast the two rates add up to 2, after Ginzburg, d'Humieres and Kuzmin, J. Stat.
// Phys. 139, 1090 (2010). Where it is slow, that choice would leave the even part undamped and an
// inlet's value off by many cells, so there the rates are equal, which is as stable. The
// populations add up to the scalar's difference from its reference.
//
// Expects:
//   D: the number of dimensions

#include "lattice/model/moments.cl"

// Direction 0 is rest, and directions 2k + 1 and 2k + 2 lead up and down axis k.
#define SCALAR_DIRECTIONS (2 * D + 1)
#define SCALAR_WEIGHT (D == 3 ? REAL(0.125) : REAL(0.16666666666666667))

typedef struct {
    real tau;   // the relaxation time of the odd part, from the molecular diffusivity
    real eddy;  // what a unit of eddy viscosity adds to that time
} Diffusion;

// What the host has last found of a scalar's balance.
typedef struct {
    real strength;  // the factor of the weights with which the imbalance is given back
    real offset;    // what every cell gets of it besides
    real mean;      // the scalar's mean, from which the flow through an opening is counted
} Fixer;

INLINE reals scalar_value(const reals *f) {
    reals value = f[0];
    FOR_AXES(k) value += f[2 * k + 1] + f[2 * k + 2];
    return value;
}

INLINE void relax_scalar(const reals *f, const reals *u, const reals value, const reals source,
                         const reals even_rate, const reals odd_rate, reals *out) {
    reals moving = NOTHING;
    FOR_AXES(k) {
        const int i = 2 * k + 1;
        const reals even = fma((1 - even_rate) / 2, f[i] + f[i + 1],
                               SCALAR_WEIGHT * fma(even_rate, value, source));
        const reals odd = fma(1 - odd_rate, f[i] - f[i + 1], odd_rate * value * u[k]) / 2;
        out[i] = even + odd;
        out[i + 1] = even - odd;
        moving += even;
    }
    out[0] = fma((reals)-2, moving, value + source);
}

// Returns the value after the collision.
INLINE reals collide_scalar(const reals *f, const reals *u, const reals tau, const reals source,
                            reals *out) {
    const reals value = scalar_value(f);
    relax_scalar(f, u, value, source, fmax(2 - 1 / tau, 1 / tau), 1 / tau, out);
    return value + source;
}
