// Samples a derived field, with a work-item for each cell.
//
// Expects:
//   FIELD_AT: the function of the derived field's file

#include "lattice/geometry/chunk.cl"
#include "lattice/step/view.cl"

kernel void sample_derived(VIEW_PARAMETERS, CHUNK_PARAMETERS) {
    if (get_global_id(0) >= chunk.count) return;
    const View view = VIEW;
    staged[get_global_id(0)] = FIELD_AT(&view, cell_in(&chunk));
}
