// The relaxation time of a scalar.

#include "lattice/model/lanes.cl"

typedef struct {
    real tau;   // the relaxation time of the odd part, from the molecular diffusivity
    real eddy;  // what a unit of eddy viscosity adds to that time
} Diffusion;
