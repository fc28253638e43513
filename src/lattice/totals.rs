//! Means over the whole grid, in which solid cells count as fluid at rest.

use super::Lattice;
use crate::error::Result;

/// Means over the grid, per mass.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Energy {
    /// Half the square of the speed.
    pub kinetic: f64,
    /// Half the square of the vorticity. Twice the viscosity times this is the resolved dissipation.
    pub enstrophy: f64,
}

impl Lattice {
    /// The density, the velocity and each scalar, as means over the grid. Solid cells count with no
    /// velocity, and are left out of the others.
    pub fn means(&mut self) -> Result<Vec<f64>> {
        let step = self.start()?;
        let cells = self.cell_count() as f64;
        let fluid = (cells - step.domain.solid_cells() as f64).max(1.0);
        let sums = self.total(&|n, range| self.view(&step, n, "total_moments", range))?;
        let mut means = vec![1.0 + sums[3] / fluid];
        means.extend(sums[..self.size().len()].iter().map(|sum| sum / cells));
        for (index, carried) in self.scalars().iter().enumerate() {
            let sums = self.total(&|n, range| {
                let block = &self.blocks[n];
                block.over_plane("total_plane", block.scalars[index].values.current(0), range)
            })?;
            means.push(carried.scalar.reference + sums[0] / fluid);
        }
        Ok(means)
    }

    /// The kinetic energy and the enstrophy.
    pub fn energy(&mut self) -> Result<Energy> {
        let (step, cells) = (self.prepared()?, self.cell_count() as f64);
        self.deepen_ghosts(&step)?;
        let sums = self.total(&|n, range| self.view(&step, n, "total_squares", range))?;
        Ok(Energy { kinetic: sums[0] / cells / 2.0, enstrophy: sums[1] / cells / 2.0 })
    }
}
