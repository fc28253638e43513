//! The flow at any points, interpolated so that a point on a wall gets the wall's values.

use std::sync::Weak;

use ndarray::Array2;

use super::interpolate::{Interpolant, Interpolator};
use super::moments::CellList;
use super::prescribed::{DENSITY, PrescribedValues, prescribed_values};
use crate::error::{Result, require};
use crate::lattice::step::{LevelView, TaskList};

/// Points at which a lattice is read again and again. Made by
/// [`Lattice::probe`](crate::lattice::Lattice::probe).
pub struct Probe {
    /// For each point, an interpolant of each quantity.
    points: Vec<Vec<Interpolant>>,
    prescribed: PrescribedValues,
    cells: CellList,
    /// Identifies the lattice and the boundaries that the weights were made for.
    made_for: Weak<()>,
}

impl Probe {
    /// How many of the points lie inside a solid, where there is no pressure.
    pub fn buried(&self) -> usize {
        self.points.iter().filter(|interpolants| interpolants[DENSITY].weight() == 0.0).count()
    }

    pub(in crate::lattice) fn new<P: AsRef<[f64]>>(
        view: &LevelView<'_>,
        tasks: &TaskList,
        points: impl Iterator<Item = P>,
    ) -> Result<Self> {
        let (block, prescribed) = (&view.blocks[0], prescribed_values(view));
        let quantities = DENSITY + 1 + block.scalars.len();
        let mut interpolator =
            Interpolator::new(view.map(), &block.layout().descriptor, &prescribed, quantities);
        let points =
            points.map(|point| interpolator.point(point.as_ref())).collect::<Result<_>>()?;
        let cells = CellList::new(view.blocks, interpolator.cells)?;
        Ok(Self { points, prescribed, cells, made_for: tasks.boundary_revision() })
    }

    pub(in crate::lattice) fn require_made_for(&self, tasks: &TaskList) -> Result<()> {
        require!(
            self.made_for.ptr_eq(&tasks.boundary_revision()),
            "the probe was made for another lattice, or before its tasks changed; make it again"
        );
        Ok(())
    }

    /// A row for each point: the density, the velocity, and then each scalar.
    pub(in crate::lattice) fn read(&self, view: &LevelView<'_>) -> Result<Array2<f64>> {
        let (fields, time) = (self.cells.read(view)?, view.steps() as f64);
        // Each column has a quantity, and the value that the quantity's zero stands for.
        let velocity = (0..view.dimensions()).map(|k| (k, 0.0));
        let scalars =
            (DENSITY + 1..).zip(view.blocks[0].scalars.iter().map(|own| own.scalar.reference));
        let columns: Vec<_> = [(DENSITY, 1.0)].into_iter().chain(velocity).chain(scalars).collect();
        Ok(Array2::from_shape_fn((self.points.len(), columns.len()), |(point, column)| {
            let (quantity, offset) = columns[column];
            let interpolant = &self.points[point][quantity];
            let cells = interpolant.cells.iter().map(|&(n, weight)| weight * fields[[n, quantity]]);
            let given = interpolant.boundaries.iter().filter_map(|&(n, at, weight)| {
                Some(weight * self.prescribed[n][quantity].as_ref()?.evaluate(at.into(), time))
            });
            match interpolant.weight() {
                0.0 if quantity < DENSITY => 0.0,
                weight => offset + cells.chain(given).sum::<f64>() / weight,
            }
        }))
    }
}

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Probe({} points)", self.points.len())
    }
}
