//! Lattices that are split into blocks.

mod blocks;
