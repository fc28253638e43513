//! Bodies, the tree of volumes, the bounding volume hierarchy (BVH), the scene, and ray casting.

mod body;
mod border;
mod bvh;
mod contact;
mod device_geometry;
mod distance_grid;
mod faceting;
mod features;
mod frame;
mod host_bvh;
mod host_mesh;
mod instances;
mod large_parts;
mod lists;
mod placed_parts;
mod points;
mod primitives;
mod rays;
mod scene;
mod scene_builder;
mod shape_tree;
mod solid;
mod sorting;
mod stored_body;
mod volume_optics;
mod volumes;

pub use body::{Body, Part};
pub use border::Border;
pub(super) use device_geometry::Geometry;
pub(super) use primitives::ROUNDING;
pub use rays::{RayHits, Rays};
pub use scene::Scene;
pub use scene_builder::SceneBuilder;
pub(super) use shape_tree::filled_share;
pub use solid::Solid;
pub(super) use sorting::RaySorter;
