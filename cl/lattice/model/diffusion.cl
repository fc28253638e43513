// The relaxation time of a scalar, and its mass fixer.

#include "lattice/model/lanes.cl"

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
