//! Saving and restoring a lattice.

mod machine;
mod restart;
