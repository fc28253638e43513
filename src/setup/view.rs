//! How the bodies of a case are rendered.

use super::Location;
use crate::mesh::{Bounds, Shape, Transform};

#[derive(Debug)]
pub(crate) struct View {
    pub location: Location,
    pub bodies: Vec<DrawnBody>,
    /// What the camera frames, unless that is the whole scene.
    pub focus: Option<Bounds>,
    pub camera: Option<[f64; 3]>,
    pub look_at: Option<[f64; 3]>,
    pub up: Option<[f64; 3]>,
    pub field_of_view: f64,
    pub size: [usize; 2],
    /// A point on the clipping plane, and its normal.
    pub cut: Option<[[f64; 3]; 2]>,
    pub event_display: Option<EventDisplay>,
}

#[derive(Debug)]
pub(crate) struct DrawnBody {
    pub name: String,
    /// These two serve only a case without light, which has no scene.
    pub parts: Vec<Shape>,
    pub placements: Option<Vec<Transform>>,
    pub color: Option<[f32; 3]>,
    pub opacity: Option<f32>,
    /// Limits the default of that.
    pub most_opacity: f32,
}

/// Colours the channels that one event hits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventDisplay {
    pub event: u32,
    /// Whether the colour shows the time rather than the charge.
    pub shows_time: bool,
}
