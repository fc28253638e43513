//! The pores that no flow can pass through.

use glam::IVec3;

use super::{CellRun, Cells, GridSize, Obstacle, RowIndex, connected_components, uncovered_cells};
use crate::error::Result;

impl Cells {
    /// The fluid that these obstacles seal off on a grid of this size. A pore is open if it winds
    /// round one of the `periodic` axes, or if `is_open` holds for one of its cells. Cells are
    /// joined across their sides.
    ///
    /// If no pore is open, there is none to seal them off from, and the answer is `None`.
    pub fn sealed_pores(
        obstacles: &[Obstacle],
        size: &[usize],
        periodic: [bool; 3],
        is_open: impl Fn([usize; 3]) -> bool,
    ) -> Result<Option<Self>> {
        let grid = GridSize::new(size)?;
        let fluid = uncovered_cells(obstacles, grid)?;
        let (runs, [nx, ny, nz]) = (fluid.runs(), grid.cells);
        let rows =
            RowIndex::new(grid.row_count(), runs.iter().map(|run| grid.row_number(run.y, run.z)));
        let touching = |run: CellRun, y: usize, z: usize| {
            let row = if y < ny && z < nz { rows.range(grid.row_number(y, z)) } else { 0..0 };
            let first = row.start + runs[row.clone()].partition_point(|own| own.end <= run.start);
            (first..row.end).take_while(move |&n| runs[n].start < run.end).map(|n| n as u32)
        };
        let pores = connected_components(runs.len(), |n| {
            let run = runs[n];
            touching(run, run.y + 1, run.z).chain(touching(run, run.y, run.z + 1))
        });
        // The joins across the periodic faces, each way, with the periods that they advance by.
        let mut joins = Vec::new();
        for (&run, &pore) in runs.iter().zip(&pores) {
            let beyond = [
                (run.end == nx, CellRun { start: 0, end: 1, ..run }),
                (run.y + 1 == ny, CellRun { y: 0, ..run }),
                (run.z + 1 == nz, CellRun { z: 0, ..run }),
            ];
            for (k, (_, image)) in beyond
                .into_iter()
                .enumerate()
                .take(grid.dimensions)
                .filter(|(k, own)| periodic[*k] && own.0)
            {
                for other in touching(image, image.y, image.z).map(|n| pores[n as usize]) {
                    joins.extend([
                        (pore, other, IVec3::AXES[k].to_array()),
                        (other, pore, (-IVec3::AXES[k]).to_array()),
                    ]);
                }
            }
        }
        joins.sort_unstable();
        joins.dedup();
        let mut open = vec![false; runs.len()];
        for (run, &pore) in runs.iter().zip(&pores) {
            open[pore as usize] =
                open[pore as usize] || (run.start..run.end).any(|x| is_open([x, run.y, run.z]));
        }
        spread_across(&joins, &mut open);
        let sealed = runs.iter().zip(&pores).filter(|own| !open[*own.1 as usize]).map(|own| *own.0);
        Ok(open.contains(&true).then(|| Self::from_runs(sealed.collect())))
    }
}

/// Opens the pores that are joined to an open one, or that reach their own periodic image.
fn spread_across(joins: &[(u32, u32, [i32; 3])], open: &mut [bool]) {
    let mut periods = std::collections::HashMap::new();
    for &(seed, ..) in joins {
        if periods.contains_key(&seed) {
            continue;
        }
        periods.insert(seed, IVec3::ZERO);
        let (mut group, mut done, mut is_open) = (vec![seed], 0, false);
        while let Some(&pore) = group.get(done) {
            let first = joins.partition_point(|own| own.0 < pore);
            for &(_, other, shift) in joins[first..].iter().take_while(|own| own.0 == pore) {
                let there = periods[&pore] + IVec3::from(shift);
                is_open |= *periods.entry(other).or_insert_with(|| {
                    group.push(other);
                    there
                }) != there;
            }
            (is_open, done) = (is_open || open[pore as usize], done + 1);
        }
        group.into_iter().for_each(|pore| open[pore as usize] = is_open);
    }
}
