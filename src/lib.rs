//! Simulates flow (lattice Boltzmann) and light (photon Monte Carlo) on any OpenCL device.
//!
//! | To | Start at |
//! |---|---|
//! | describe a case, or run one into a folder | [`case`] |
//! | advance a case and read its results in SI | [`simulation`] |
//! | simulate a flow in lattice units | [`lattice`] |
//! | trace photons | [`photon`] |
//! | read a Geant4 detector | [`gdml`] |
//! | let the two act on each other | [`field`], [`coupling`] |
//! | load and place geometry | [`mesh`] |
//! | write VTK and Parquet files | [`output`] |
//! | use several devices or machines | [`cluster`] |
//! | choose a device, or run kernels of your own | [`device`], [`schedule`] |

#[doc(hidden)]
pub mod bench;
pub mod case;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod cluster;
pub mod coupling;
pub mod device;
mod error;
pub mod field;
mod formula;
pub mod gdml;
mod io;
pub mod lattice;
pub mod mesh;
pub mod output;
pub mod photon;
mod run;
pub mod schedule;
mod setup;
pub mod simulation;
mod statistics;
#[doc(hidden)]
pub mod text;
pub mod units;

pub use error::{Error, Result};
pub use formula::Formula;
pub use io::columns::Columns;
pub use ndarray;
