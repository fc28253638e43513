//! Reads the lengths, vectors and times of a flow as cells and steps.

use glam::DVec3;

use crate::Formula;
use crate::case::definition::{Key, Quantity, Value, Vector};
use crate::error::Result;
use crate::io::limits::SIDE_CELLS;
use crate::setup::flow::{FlowGrid, MISFIT};
use crate::setup::require_at;
use crate::text::{figure, significant};
use crate::units::Dimension;

impl Value<'_, Vector> {
    /// A component for each axis of the grid.
    pub fn vector_on(self, grid: &FlowGrid, dimension: Dimension) -> Result<[f64; 3]> {
        self.vector(dimension, grid.dimensions()..=grid.dimensions())
    }

    /// A vector of any length, normalised.
    pub fn unit_vector_on(self, grid: &FlowGrid) -> Result<DVec3> {
        let vector = DVec3::from(self.vector_on(grid, Dimension::NUMBER)?);
        vector.try_normalize().ok_or_else(|| self.location.error("a direction cannot be zero"))
    }

    /// A formula of the coordinates and of `more` variables for each component.
    pub fn formulas_on(
        self,
        grid: &FlowGrid,
        dimension: Dimension,
        more: &[&str],
    ) -> Result<Vec<Formula>> {
        let components = self.components(grid.dimensions()..=grid.dimensions())?;
        components.iter().map(|own| own.formula(dimension, &grid.variables(more))).collect()
    }
}

impl Value<'_, Quantity> {
    /// Reads a time interval as a number of steps.
    pub fn interval(self, grid: &FlowGrid) -> Result<u64> {
        Ok(((self.positive(Dimension::TIME)? / grid.scales.time_step()).round() as u64).max(1))
    }

    /// A time since the start, as the first step that is not before it.
    pub fn step(self, grid: &FlowGrid) -> Result<u64> {
        let time = self.quantity(Dimension::TIME)?;
        require_at!(self, time >= 0.0, "the run starts at 0 s, and this is {time} s");
        Ok(grid.step_at(time) as u64)
    }

    /// A side of the domain, in cells of this size.
    pub fn cells(self, cell: f64) -> Result<usize> {
        let length = self.positive(Dimension::LENGTH)?;
        require_at!(
            self,
            length > 0.5 * cell,
            "this is less than one cell of {} m; a bare `cell` is in metres",
            figure(cell)
        );
        let (exact, whole) = (length / cell, (length / cell).round().max(1.0));
        require_at!(
            self,
            whole <= SIDE_CELLS as f64,
            "this is {} cells of {} m, and a side has at most {SIDE_CELLS}",
            figure(exact),
            figure(cell)
        );
        require_at!(
            self,
            (exact - whole).abs() <= MISFIT,
            "{} m is {} cells of {} m, not a whole number; make it {} m, or change `cell`",
            significant(length, 7),
            significant(exact, 7),
            figure(cell),
            significant(whole * cell, 9)
        );
        Ok(whole as usize)
    }
}

impl Key<'_, Quantity> {
    /// An interval in steps, if it is given.
    pub fn interval(self, grid: &FlowGrid) -> Result<Option<u64>> {
        self.read(|value| value.interval(grid))
    }

    /// Reads an interval in steps, or takes the default.
    pub fn interval_or(self, grid: &FlowGrid, default: u64) -> Result<u64> {
        self.note_default(|| grid.time(default).into());
        Ok(self.interval(grid)?.unwrap_or(default))
    }
}
