//! Means over the whole grid, in which solid cells count as fluid at rest.

use super::moments::MOMENT_KERNELS;
use super::planes::over_plane;
use crate::error::Result;
use crate::lattice::step::LevelView;

/// Means over the grid, per mass.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Energy {
    /// Half the square of the speed.
    pub kinetic: f64,
    /// Half the square of the vorticity. Twice the viscosity times this is the resolved
    /// dissipation.
    pub enstrophy: f64,
}

/// The density, the velocity and each scalar. Only the velocity's mean counts the solid cells.
pub fn means(view: &LevelView<'_>) -> Result<Vec<f64>> {
    let (gather, cells) = (view.gather(), view.partition.grid.cell_count() as f64);
    let fluid = (cells - view.map().solid_cells() as f64).max(1.0);
    let sums = gather.total(&|n, range| view.launch(n, MOMENT_KERNELS, "total_moments", range))?;
    let mut means = vec![1.0 + sums[3] / fluid];
    means.extend(sums[..view.dimensions()].iter().map(|sum| sum / cells));
    for (number, own) in view.blocks[0].scalars.iter().enumerate() {
        let sums = gather.total(&|n, range| {
            let block = &view.blocks[n];
            over_plane(block, "total_plane", block.scalars[number].values.current(0), range)
        })?;
        means.push(own.scalar.reference + sums[0] / fluid);
    }
    Ok(means)
}

pub fn energy(view: &LevelView<'_>) -> Result<Energy> {
    view.fill_deep_ghosts()?;
    let cells = view.partition.grid.cell_count() as f64;
    let sums =
        view.gather().total(&|n, range| view.launch(n, MOMENT_KERNELS, "total_squares", range))?;
    Ok(Energy { kinetic: sums[0] / cells / 2.0, enstrophy: sums[1] / cells / 2.0 })
}
