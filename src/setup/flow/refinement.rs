//! The zones of a flow that have finer cells, and when their levels start.

use super::FlowSetup;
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

impl FlowSetup {
    /// The step at which a level starts, which is when the first zone needs it.
    pub fn start_of_level(&self, level: usize) -> u64 {
        let zones = self.refinements.iter().filter(|zone| level > 0 && zone.level >= level);
        zones.map(|zone| zone.after).min().unwrap_or(0)
    }

    /// The step from which all levels run.
    pub fn last_level_start(&self) -> u64 {
        self.start_of_level(self.grid.finest)
    }

    /// The number of the levels that run from a step on.
    pub fn levels_at(&self, step: u64) -> usize {
        (0..=self.grid.finest).filter(|&level| self.start_of_level(level) <= step).count()
    }
}
