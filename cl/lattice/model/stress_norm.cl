// The size of a stress, from which the shear rate follows.

#include "lattice/model/stress.cl"

INLINE reals sum_of_squares(const Stress *stress) {
    reals square = NOTHING;
    FOR_TRIANGLE(a, b) square = fma((a == b ? 1 : 2) * stress->at[a][b], stress->at[a][b], square);
    return square;
}
