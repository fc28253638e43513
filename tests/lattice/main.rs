//! The flow solver against theory, through the library. The folders are those of `src/lattice`.

mod boundary;
mod checkpoint;
#[path = "../common/mod.rs"]
mod common;
mod geometry;
mod measure;
mod model;
mod partition;
mod refinement;
mod setups;
mod step;
mod storage;
mod tracers;
