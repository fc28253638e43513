//! `[flow]` and the tables in it. `table` reads the whole, and each other file one part.

mod bodies;
mod conduction;
pub(super) mod faces;
pub(super) mod forces;
mod grid;
pub(super) mod initial;
pub(super) mod kernels;
pub(super) mod models;
mod motion;
mod no_effect;
pub(super) mod openings;
pub(super) mod recording;
pub(super) mod refinement;
pub(super) mod scalars;
pub(super) mod stop;
mod surfaces;
pub(super) mod table;
pub(super) mod tracers;
pub(super) mod turbulence;
pub(super) mod viscosity;
