//! Means over the whole grid, in which solid cells count as fluid at rest.

use super::moments::MOMENT_KERNELS;
use super::planes::{over_plane, uncovered_cells};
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
pub fn means(levels: &[LevelView<'_>]) -> Result<Vec<f64>> {
    let (coarsest, dimensions) = (&levels[0], levels[0].dimensions());
    let [fluid, ..] = integral(levels, |view| Ok([uncovered_cells(view)?; 4]))?;
    let (cells, fluid) =
        (coarsest.partition.grid.cell_count() as f64, fluid.max(f64::MIN_POSITIVE));
    let sums = integral(levels, |view| {
        view.gather().total(&|n, range| view.launch(n, MOMENT_KERNELS, "total_moments", range))
    })?;
    let mut means = vec![1.0 + sums[3] / fluid];
    means.extend(sums[..dimensions].iter().map(|sum| sum / cells));
    for (number, own) in coarsest.blocks[0].scalars.iter().enumerate() {
        let sums = integral(levels, |view| {
            view.gather().total(&|n, range| {
                let (block, plane) = (&view.blocks[n], &view.blocks[n].scalars[number].values);
                Ok(over_plane(block, "total_plane", plane.current(0), range)?.buffer(&block.flags))
            })
        })?;
        means.push(own.scalar.reference + sums[0] / fluid);
    }
    Ok(means)
}

pub fn energy(levels: &[LevelView<'_>]) -> Result<Energy> {
    let cells = levels[0].partition.grid.cell_count() as f64;
    let [speed, curl, ..] = integral(levels, |view| {
        view.fill_deep_ghosts()?;
        let sampler = |n, range| view.launch(n, MOMENT_KERNELS, "total_squares", range);
        let [speed, curl, ..] = view.gather().total(&sampler)?;
        Ok([speed, curl * view.frame().ratio().powi(2), 0.0, 0.0])
    })?;
    Ok(Energy { kinetic: speed / cells / 2.0, enstrophy: curl / cells / 2.0 })
}

/// Adds up the totals of all levels, each times the volume of its cells.
fn integral(
    levels: &[LevelView<'_>],
    total: impl Fn(&LevelView<'_>) -> Result<[f64; 4]>,
) -> Result<[f64; 4]> {
    levels.iter().try_fold([0.0; 4], |sums, view| {
        let (own, volume) = (total(view)?, view.frame().measure(view.dimensions()));
        Ok([0, 1, 2, 3].map(|k| sums[k] + volume * own[k]))
    })
}
