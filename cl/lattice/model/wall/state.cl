// What a wall model finds for one element of a wall in one step. An element is the part of a face
// that one cell's links meet. The model is far less exact than single precision, which it uses in
// every run.

#include "lattice/model/lanes.cl"

#define VON_KARMAN 0.41f

typedef struct {
    float slip[3];       // what is added to the wall's velocity along the wall
    float normal_speed;  // and what is added along each link's own normal
    float stress[3];     // the shear stress on the wall
    float viscosity;     // the least eddy viscosity of the element's cell
    float share;         // how far the model replaces the no-slip condition, from 0 to 1
    uint is_at_edge;
} __attribute__((aligned(8))) WallState;
