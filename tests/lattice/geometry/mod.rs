//! The voxelisation of bodies.

mod symmetry;
mod voxels;
