//! Saving and restoring a lattice.

mod restart;
