mod fresnel;
mod index_jumps;
mod many_materials;
mod materials;
mod sampling;
mod surfaces;
pub mod voxel_media;
