//! Velocity sets, collisions and scalars.

mod collisions;
mod descriptors;
mod magnitudes;
mod scalars;
mod synthetic_turbulence;
