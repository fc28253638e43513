//! Bodies that the fluid meets at their true surface.

use std::sync::Arc;

use super::{Cells, GridSize};
use crate::error::{Result, require};
use crate::lattice::model::LevelFrame;
use crate::mesh::{Bounds, Shape, Transform, VoxelSolid};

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
    pub(super) voxels: Vec<VoxelSolid>,
    /// Further solid cells.
    pub(super) filled: Arc<Cells>,
    pub(super) wetted: Wetted,
    pub(super) staircase: bool,
    pub(super) periodic: [bool; 3],
}

impl Obstacle {
    /// The union of some shapes.
    pub fn new(shapes: impl IntoIterator<Item = Shape>) -> Self {
        let shapes = shapes.into_iter().collect();
        let (voxels, filled) = Default::default();
        Self {
            shapes,
            voxels,
            filled,
            wetted: Wetted::Outside,
            staircase: false,
            periodic: [false; 3],
        }
    }

    /// Adds the voxels of an image. Each cell takes the voxel that its centre lies in, and the wall
    /// lies halfway between the cells. Voxels that touch along an edge let nothing through.
    pub fn with_voxels(mut self, voxels: VoxelSolid) -> Self {
        self.voxels.push(voxels);
        self
    }

    /// Makes these cells of a uniform grid solid too, such as its [sealed pores](Cells::sealed_pores).
    pub fn filling(self, cells: Cells) -> Self {
        Self { filled: Arc::new(cells), ..self }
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

    /// A box around all that it makes solid, unless that has no end. A sheet makes nothing solid.
    pub(in crate::lattice) fn solid_bounds(&self) -> Option<Bounds> {
        (self.wetted != Wetted::Inside).then(|| self.bounds())
    }

    pub(in crate::lattice) fn is_sheet(&self) -> bool {
        self.wetted == Wetted::Both
    }

    pub(in crate::lattice) fn bounds(&self) -> Bounds {
        Bounds::enclosing(self.boxes())
    }

    /// The bounding box of each of its parts.
    fn boxes(&self) -> impl Iterator<Item = Bounds> {
        self.shapes.iter().map(Shape::bounds).chain(self.voxels.iter().map(VoxelSolid::bounds))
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
            Wetted::Outside => self.boxes().map(share).sum(),
            Wetted::Inside => 1.0,
            Wetted::Both => 0.0,
        }
    }

    /// The same obstacle in the units of a finer level.
    pub(in crate::lattice) fn on_level(&self, frame: &LevelFrame) -> Result<Self> {
        require!(
            frame.depth == 0 || self.filled.is_empty(),
            "only a uniform grid has cells to fill"
        );
        Ok(self.transformed(&frame.transform()?))
    }

    pub(in crate::lattice) fn transformed(&self, transform: &Transform) -> Self {
        Self {
            shapes: self.shapes.iter().map(|own| own.transformed(transform)).collect(),
            voxels: self.voxels.iter().map(|own| own.transformed(transform)).collect(),
            filled: self.filled.clone(),
            ..*self
        }
    }
}
