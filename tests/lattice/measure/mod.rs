//! Reading a lattice.

mod averages;
mod fields;
mod output_fields;
mod walls;
