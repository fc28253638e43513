//! Cases: simulations described in TOML or by typed values. `docs/case-file.md` lists the keys.
//!
//! A [`Case`] is read and checked without a device. A [`Simulation`](crate::simulation::Simulation)
//! then gives its results as values, and a [`Run`] writes them into a folder.
//!
//! ```no_run
//! use schlieren::case::{Case, Run};
//! use schlieren::device::Device;
//!
//! let case = Case::read_with("examples/cavity.toml", &["flow.viscosity=0.01"])?;
//! let summary = Run::new(&case, &Device::preferred()?, "results/cavity").start()?;
//! println!("{:?} steps", summary.number("flow.steps"));
//! # Ok::<(), schlieren::Error>(())
//! ```

mod body;
mod builder;
mod checksums;
mod context;
mod data;
mod definition;
mod document;
mod flow;
pub mod keys;
mod light;
mod literal;
mod mesh;
mod pose;
mod readings;
mod render;
mod shape;
mod tree;
mod varying;
mod voxels;

pub use builder::{Case, CaseBuilder};
pub use data::Data;
pub use literal::Literal;
pub(crate) use tree::checked_path;

#[doc(hidden)]
pub use crate::run::Abort;
pub use crate::run::Run;
#[doc(inline)]
pub use crate::simulation::{Event, Progress, Summary};
pub(crate) use checksums::Checksums;
