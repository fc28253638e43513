//! `[light]`, the tables in it, and the materials, surfaces and fields that it uses. `table` reads the
//! whole, and each other file one part.

pub(super) mod arrays;
pub(super) mod borders;
pub(super) mod boundaries;
pub(super) mod cameras;
mod coefficients;
pub(super) mod daq;
pub(super) mod distribution;
mod emission;
pub(super) mod gdml;
pub(super) mod lamps;
pub(super) mod long_runs;
pub(super) mod materials;
mod measured;
mod no_effect;
mod particles;
pub(super) mod readouts;
pub(super) mod scene;
pub(super) mod scoring;
pub(super) mod sources;
pub(super) mod spectra;
mod steps;
pub(super) mod surfaces;
pub(super) mod table;
mod wavelengths;
