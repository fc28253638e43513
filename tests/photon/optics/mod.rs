mod boundaries;
mod fresnel;
mod index_jumps;
mod many_materials;
mod materials;
mod sampling;
mod shifters;
mod surfaces;
pub mod voxel_media;
