// An element of a wall that has a wall model, and the links that belong to it.

#include "lattice/model/wall/kader.cl"
#include "lattice/model/wall/state.cl"

typedef struct {
    int cell[3];
    int sample[3];  // the cell whose flow the model is given, which may be a ghost
    uint boundary;
    uint model;
    float normal[3];
    float distance, height;  // of the cell and of the sample, from the wall
    float viscosity, roughness;
    uint edge_count;
} __attribute__((aligned(16))) WallElement;

typedef struct {
    uint link;
    uint element;
    float gain;  // the factor of the boundary's state in the incoming population
    float area;  // that of the wall, for a link along an axis
    float resistance;  // that between the wall and its value, in a solid that conducts
} WallLink;

// The difference of a scalar between the wall and the sample, for each unit of its flux.
INLINE float wall_resistance(const WallElement *e, const WallState *state,
                             const float diffusivity) {
    const float friction = sqrt(length(vload3(0, state->stress))), units = friction / e->viscosity;
    const float prandtl = e->viscosity / diffusivity;
    return scalar_in_wall_units(e->height * units, prandtl, e->roughness * units) / friction;
}
