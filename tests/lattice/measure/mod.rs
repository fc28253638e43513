//! Reading a lattice.

mod averages;
mod derived;
mod fields;
