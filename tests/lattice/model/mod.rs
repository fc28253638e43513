//! Velocity sets, collisions and scalars.

mod collisions;
mod conduction;
mod descriptors;
mod magnitudes;
mod scalars;
mod synthetic_turbulence;
mod viscosity;
