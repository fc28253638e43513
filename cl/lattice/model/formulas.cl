// Evaluates up to three formulas of position, time and fields.
//
// Expects:
//   D: the number of dimensions
//   LANES: the cells that one work-item takes
//   INDEX: the integer type of a cell's index
//   FORMULAS: the formulas, separated by commas
//   INPUT_COUNT: the number of fields that they read
//   FOR_INPUTS: applies a macro to each such field's number

#include "lattice/model/table.cl"

#define INPUT_PARAMETER(k) , global const real *restrict input##k
#define INPUT(k) input##k,
#define INPUT_PARAMETERS global const real *restrict number FOR_INPUTS(INPUT_PARAMETER)
#define INPUTS {number, {FOR_INPUTS(INPUT) 0}}

typedef struct {
    global const real *number;
    global const real *field[INPUT_COUNT + 1];
} Inputs;

#define FIELD(k) inputs->field[k][at + lane]

// Evaluates the formulas at the centres of LANES cells. `at` is the index of the first cell.
INLINE void evaluate(const Inputs *inputs, const int3 cell, const INDEX at, const real t,
                     reals *values) {
    global const real *number = inputs->number;
    const real y = cell.y + REAL(0.5), z = D == 3 ? cell.z + REAL(0.5) : 0;
    real lanes[3][LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        const real x = cell.x + lane + REAL(0.5), formulas[3] = {FORMULAS};
        UNROLL for (int k = 0; k < 3; k++) lanes[k][lane] = formulas[k];
    }
    UNROLL for (int k = 0; k < 3; k++) values[k] = GATHER(lanes[k]);
}
