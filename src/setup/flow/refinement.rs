//! The zones of a flow that have finer cells.

use crate::lattice::{Obstacle, Refinement};
use crate::mesh::Shape;
use crate::setup::Location;

#[derive(Debug)]
pub(crate) struct RefinementSetup {
    pub location: Location,
    pub zone: Zone,
    pub level: usize,
    /// The step from which it is wanted.
    pub after: u64,
}

/// In lattice units.
#[derive(Debug)]
pub(crate) enum Zone {
    Inside(Shape),
    /// An index into the flow's bodies, and the distance from its surface.
    Near(usize, f64),
}

impl RefinementSetup {
    /// `obstacles` are those of the flow's bodies.
    pub fn on_lattice(&self, obstacles: &[Obstacle]) -> Refinement {
        let zone = match &self.zone {
            Zone::Inside(shape) => Refinement::inside(shape.clone(), self.level),
            Zone::Near(body, distance) => {
                Refinement::near(obstacles[*body].clone(), *distance, self.level)
            }
        };
        zone.named(&self.location.key)
    }
}
