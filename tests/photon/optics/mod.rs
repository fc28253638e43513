mod fresnel;
mod materials;
mod sampling;
mod surfaces;
pub mod voxel_media;
