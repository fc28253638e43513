//! The lattice units of one level of a refined grid.
//!
//! Each level halves the cell and the time step (acoustic scaling). A velocity, a pressure and a
//! flux per area therefore have the same value on all levels.

use glam::{DVec3, IVec3};

use crate::Formula;
use crate::error::Result;
use crate::mesh::{Shape, Transform};

/// How a level's cells and steps relate to those of the coarsest level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LevelFrame {
    /// The number of the level. The coarsest is 0.
    pub depth: usize,
    /// The index of its first cell, on a grid of its cells that fills the whole domain.
    pub origin: IVec3,
}

impl LevelFrame {
    /// Its cells along a side of a coarsest cell, which is also its steps in a coarsest step.
    pub fn ratio(&self) -> f64 {
        f64::from(1 << self.depth)
    }

    /// The measure of a cell's side, face or volume, in those of a coarsest cell.
    pub fn measure(&self, dimensions: usize) -> f64 {
        self.ratio().powi(-(dimensions as i32))
    }

    pub fn point_to_coarsest(&self, point: DVec3) -> DVec3 {
        (point + self.origin.as_dvec3()) / self.ratio()
    }

    pub fn point_on_level(&self, point: DVec3) -> DVec3 {
        point * self.ratio() - self.origin.as_dvec3()
    }

    /// The coarsest cell in which one of its cells lies.
    pub fn coarsest_cell(&self, cell: [usize; 3]) -> [usize; 3] {
        [0, 1, 2].map(|k| (cell[k] + self.origin[k] as usize) >> self.depth)
    }

    pub fn shape_on_level(&self, shape: &Shape) -> Result<Shape> {
        Ok(shape.transformed(&self.transform()?))
    }

    /// From the units of the coarsest level to its own.
    pub fn transform(&self) -> Result<Transform> {
        let shift = Transform::translation((-self.origin.as_dvec3()).into());
        Ok(Transform::scaling([self.ratio(); 3])?.then(&shift))
    }

    /// A formula of the coarsest level as one of its own position and time.
    pub fn formula_on_level(&self, formula: &Formula) -> Formula {
        let (unit, origin) = (1.0 / self.ratio(), self.point_to_coarsest(DVec3::ZERO));
        formula.remapped(|name| match name {
            "x" => (unit, origin.x),
            "y" => (unit, origin.y),
            "z" => (unit, origin.z),
            "t" => (unit, 0.0),
            _ => (1.0, 0.0),
        })
    }

    /// The same for a change in each step, such as an acceleration.
    pub fn rate_on_level(&self, formula: &Formula) -> Formula {
        self.formula_on_level(formula).scaled(1.0 / self.ratio(), 0.0)
    }
}
