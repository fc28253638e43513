pub mod bench;
pub mod device;
mod error;
mod formula;
pub mod lattice;
pub mod mesh;
pub mod photon;
pub mod schedule;
pub mod text;
pub mod units;

pub use error::{Error, Result};
pub use formula::Formula;
pub use ndarray;
