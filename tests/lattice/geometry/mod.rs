//! The voxelisation of bodies.

mod booleans;
mod symmetry;
mod voxels;
