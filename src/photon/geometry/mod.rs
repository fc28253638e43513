//! Bodies, the tree of volumes, the bounding volume hierarchy (BVH), the scene, and ray casting.

mod body;
mod bvh;
mod contacts;
mod device_geometry;
mod distance_grid;
mod faceting;
mod features;
mod frame;
mod host_bvh;
mod host_mesh;
mod instances;
mod lists;
mod mesh_contact;
mod placed_parts;
mod primitives;
mod rays;
mod relation;
mod resolution;
mod sampled_contact;
mod scene;
mod scene_builder;
mod shape_tree;
mod sorting;
mod stored_body;
mod volumes;

pub use body::{Body, Part};
pub(super) use device_geometry::Geometry;
pub(super) use primitives::ROUNDING;
pub use rays::{RayHits, Rays};
pub use scene::{Scene, Solid};
pub use scene_builder::SceneBuilder;
pub(super) use shape_tree::filled_share;
pub(super) use sorting::RaySorter;
