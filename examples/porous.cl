// Darcy's drag, which leaves the flow to Brinkman's equation. `drag` is the viscosity over the
// permeability, per second.
kernel void porous(CELL_PARAMETERS, const float drag) {
    Cell cell;
    if (!LOAD_CELL(&cell)) return;
    accelerate(&cell, -(real)drag * TIME_STEP * velocity_of(&cell));
    STORE_CELL(&cell);
}
