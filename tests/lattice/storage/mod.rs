//! The storage schemes and precisions.

mod limits;
mod moments;
mod reference;
mod sparse;
mod streaming;
