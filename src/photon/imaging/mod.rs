//! Cameras: renderings of a scene, event displays, schlieren pictures and shadowgraphs.

mod camera;
mod render;
mod schlieren;

pub use camera::Camera;
pub use render::{Picture, Renderer};
pub use schlieren::{Exposure, SchlierenCamera};
