//! The storage schemes and precisions.

mod moments;
mod reference;
mod sparse;
mod streaming;
