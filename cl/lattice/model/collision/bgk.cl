// The collision with one relaxation time of Bhatnagar, Gross and Krook (BGK).
//
// It is TRT with the odd rate equal to the even one, which is how the host passes the rates.

#include "lattice/model/collision/trt.cl"
