//! Bodies that the fluid meets at their true surface.

use super::GridSize;
use crate::error::Result;
use crate::lattice::model::LevelFrame;
use crate::mesh::{Bounds, Shape};

/// Which side of an obstacle's surface is fluid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wetted {
    /// The shapes are solid.
    #[default]
    Outside,
    /// The shapes hold the fluid, as a pipe does, and all else is solid.
    Inside,
    /// The shapes are sheets without thickness, and need not be closed.
    Both,
}

/// Shapes in lattice units that the fluid meets as one body. A two-dimensional lattice cuts them at
/// z = 0. A part blocks the flow however thin it is, wherever it lies between two cells' centres.
/// A cell whose centre lies on a mesh is solid.
#[derive(Clone, Debug)]
#[must_use]
pub struct Obstacle {
    pub(super) shapes: Vec<Shape>,
    pub(super) wetted: Wetted,
    pub(super) staircase: bool,
    pub(super) periodic: [bool; 3],
}

impl Obstacle {
    /// The union of some shapes.
    pub fn new(shapes: impl IntoIterator<Item = Shape>) -> Self {
        let shapes = shapes.into_iter().collect();
        Self { shapes, wetted: Wetted::Outside, staircase: false, periodic: [false; 3] }
    }

    /// Sets which side of the surface is fluid.
    pub fn wetted(self, wetted: Wetted) -> Self {
        Self { wetted, ..self }
    }

    /// Sets whether to put the wall halfway along every link that it cuts. That staircase
    /// approximation is accurate only to first order.
    pub fn staircase(self, staircase: bool) -> Self {
        Self { staircase, ..self }
    }

    /// Sets the axes along which it repeats with the grid's size, so that a part which leaves
    /// through one periodic face comes back through the other. That part keeps the boundary values
    /// and the lever arm of its original position.
    pub fn periodic(self, periodic: [bool; 3]) -> Self {
        Self { periodic, ..self }
    }

    pub(in crate::lattice) fn periodic_axes(&self) -> [bool; 3] {
        self.periodic
    }

    pub(in crate::lattice) fn bounds(&self) -> Bounds {
        Bounds::around(self.shapes.iter().flat_map(|shape| shape.bounds().corners()))
    }

    /// At least the share of a grid that it makes solid.
    pub(in crate::lattice) fn most_share_of(&self, grid: GridSize) -> f64 {
        let share = |Bounds { min, max }: Bounds| {
            let side = |(k, &cells): (usize, &usize)| match self.periodic[k] {
                true => (max[k] - min[k]) / cells as f64,
                false => (max[k].min(cells as f64) - min[k].max(0.0)).max(0.0) / cells as f64,
            };
            grid.axes().iter().enumerate().map(side).product::<f64>()
        };
        match self.wetted {
            Wetted::Outside => self.shapes.iter().map(|shape| share(shape.bounds())).sum(),
            Wetted::Inside => 1.0,
            Wetted::Both => 0.0,
        }
    }

    /// The same obstacle in the units of a finer level.
    pub(in crate::lattice) fn on_level(&self, frame: &LevelFrame) -> Result<Self> {
        let shapes = self.shapes.iter().map(|shape| frame.shape_on_level(shape));
        Ok(Self { shapes: shapes.collect::<Result<_>>()?, ..*self })
    }
}
