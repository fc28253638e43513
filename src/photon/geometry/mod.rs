//! Bodies, their bounding volume hierarchy (BVH), the scene, and ray casting.

mod body;
mod bvh;
mod containment;
mod host_bvh;
mod instances;
mod overlaps;
mod placed_parts;
mod rays;
mod scene;
mod sorting;
mod triangles;

pub use body::{Body, Part};
pub(super) use instances::Geometry;
pub use rays::{RayHits, Rays};
pub use scene::{Scene, SceneBuilder, Solid};
pub(super) use sorting::RaySorter;
pub(super) use triangles::ROUNDING;
