//! Where a task of a lattice acts.

use std::sync::Arc;

use super::distance_field::DistanceField;
use super::voxelize::VoxelizedObstacle;
use super::{Cells, Face, GridSize, Obstacle, Opening};
use crate::error::{Result, require};
use crate::lattice::model::{Descriptor, Motion};
use crate::mesh::Shape;

/// Where a task of a lattice acts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Site {
    /// Every cell that no other task has.
    Bulk,
    /// What lies beyond a face. A pair of faces without tasks is periodic.
    Face(Face),
    /// These cells. A boundary makes them solid.
    Cells(Cells),
    /// The surface of a body, wherever it lies between the cells' centres.
    Obstacle(Obstacle),
    /// A part of an obstacle's surface or of a face. Where several overlap, the first has the wall.
    Opening(Opening),
    /// The surface of a body that moves. It takes a wall, and may pass through any other body.
    Moving(Obstacle, Motion),
}

impl Obstacle {
    /// The site of this obstacle in motion. It wraps around every periodic face.
    pub fn moving(self, motion: Motion) -> Site {
        Site::Moving(self, motion)
    }
}

impl From<Opening> for Site {
    fn from(opening: Opening) -> Self {
        Self::Opening(opening)
    }
}

impl From<Obstacle> for Site {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

impl From<Shape> for Site {
    fn from(shape: Shape) -> Self {
        Obstacle::new([shape]).into()
    }
}

impl From<Face> for Site {
    fn from(face: Face) -> Self {
        Self::Face(face)
    }
}

impl From<Cells> for Site {
    fn from(cells: Cells) -> Self {
        Self::Cells(cells)
    }
}

impl From<&Cells> for Site {
    fn from(cells: &Cells) -> Self {
        Self::Cells(cells.clone())
    }
}

/// A [`Site`] on one grid.
pub enum GridSite {
    Bulk,
    Face(Face),
    Cells(Cells),
    Obstacle(VoxelizedObstacle),
    Opening(Opening),
    Moving(Arc<MovingObstacle>),
}

/// The shape is in the units of one level, and the motion in those of the coarsest.
pub struct MovingObstacle {
    pub shape: DistanceField,
    pub motion: Motion,
}

impl GridSite {
    /// Voxelises an obstacle, and checks that any other site lies in the grid.
    pub fn new(site: Site, grid: GridSize, descriptor: &Descriptor) -> Result<Self> {
        Ok(match site {
            Site::Bulk => Self::Bulk,
            Site::Face(face) => {
                require!(face.axis() < grid.dimensions, "a two-dimensional lattice has no {face}");
                Self::Face(face)
            }
            Site::Opening(own) => {
                let is_flat = own.center.z == 0.0 && own.normal.z == 0.0;
                require!(is_flat || grid.dimensions == 3, "in two dimensions an opening has no z");
                Self::Opening(own)
            }
            Site::Moving(obstacle, motion) => {
                motion.check(grid.dimensions)?;
                let shape = DistanceField::new(&obstacle, grid.dimensions)?;
                Self::Moving(Arc::new(MovingObstacle { shape, motion }))
            }
            Site::Cells(cells) => cells.require_inside(grid).map(|()| Self::Cells(cells))?,
            Site::Obstacle(obstacle) => {
                Self::Obstacle(VoxelizedObstacle::new(&obstacle, grid, descriptor)?)
            }
        })
    }

    pub fn face(&self) -> Option<Face> {
        if let Self::Face(face) = self { Some(*face) } else { None }
    }

    /// Names something that both sites claim. An obstacle may overlap anything.
    pub fn conflict_with(&self, other: &Self, grid: GridSize) -> Option<String> {
        match (self, other) {
            (Self::Cells(own), Self::Cells(other)) => {
                own.shared_with(other).map(|cell| format!("cell {:?}", &cell[..grid.dimensions]))
            }
            (Self::Face(own), Self::Face(other)) if own == other => Some(own.to_string()),
            (Self::Bulk, Self::Bulk) => Some("the bulk".to_owned()),
            (Self::Obstacle(_) | Self::Opening(_) | Self::Moving(_), _)
            | (Self::Bulk | Self::Face(_) | Self::Cells(_), _) => None,
        }
    }
}
