//! Simulates flow (lattice Boltzmann) and light (photon Monte Carlo) on any OpenCL device.
//!
//! | To | Start at |
//! |---|---|
//! | run a TOML case file | [`case`] |
//! | simulate a flow | [`lattice`] |
//! | trace photons | [`photon`] |
//! | let the two act on each other | [`field`], [`coupling`] |
//! | load and place geometry | [`mesh`] |
//! | use several devices or machines | [`cluster`] |
//! | choose a device, or run kernels of your own | [`device`], [`schedule`] |

#[doc(hidden)]
pub mod bench;
pub mod case;
pub mod cluster;
pub mod coupling;
pub mod device;
mod error;
pub mod field;
mod formula;
mod io;
pub mod lattice;
pub mod mesh;
mod output;
pub mod photon;
pub mod schedule;
#[doc(hidden)]
pub mod text;
pub mod units;

pub use error::{Error, Result};
pub use formula::Formula;
pub use ndarray;
