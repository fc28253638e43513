//! Operations on sets of cells that nesting needs.

use glam::IVec3;

use crate::lattice::geometry::{CellBox, CellRun, Cells, GridSize};

/// The cells within `reach` cells of a set along each axis.
pub fn dilated(cells: &Cells, reach: usize, grid: GridSize, periodic: [bool; 3]) -> Cells {
    (0..grid.dimensions).fold(cells.clone(), |cells, axis| {
        let (size, reach) = (grid.cells[axis] as i32, reach.min(grid.cells[axis]) as i32);
        let images: &[i32] = if periodic[axis] { &[-size, 0, size] } else { &[0] };
        let shifts = images.iter().flat_map(|image| image - reach..=image + reach);
        let shifted = shifts.flat_map(|shift| moved_runs(&cells, shift * IVec3::AXES[axis], grid));
        Cells::from_runs(shifted.collect())
    })
}

/// The cells after a shift, as far as they then lie in a grid.
pub fn moved(cells: &Cells, by: IVec3, grid: GridSize) -> Cells {
    Cells::from_runs(moved_runs(cells, by, grid).collect())
}

fn moved_runs(cells: &Cells, by: IVec3, grid: GridSize) -> impl Iterator<Item = CellRun> {
    let kept = CellBox::whole(grid).shifted(-by);
    cells.runs().iter().filter_map(move |run| run.within(&kept)).map(move |run| {
        let add = |index: usize, axis: usize| (index as i32 + by[axis]) as usize;
        CellRun {
            z: add(run.z, 2),
            y: add(run.y, 1),
            start: add(run.start, 0),
            end: add(run.end, 0),
        }
    })
}

/// The cells of the next finer level that lie in these.
pub fn children(cells: &Cells, dimensions: usize) -> Cells {
    let of_run = |&CellRun { z, y, start, end }: &CellRun| {
        (0..1 << (dimensions - 1)).map(move |n| CellRun {
            z: 2 * z + n / 2,
            y: 2 * y + n % 2,
            start: 2 * start,
            end: 2 * end,
        })
    };
    Cells::from_runs(cells.runs().iter().flat_map(of_run).collect())
}

/// The cells of the next coarser level in which these lie.
pub fn parents(cells: &Cells) -> Cells {
    let of_run = |&CellRun { z, y, start, end }: &CellRun| CellRun {
        z: z / 2,
        y: y / 2,
        start: start / 2,
        end: end.div_ceil(2),
    };
    Cells::from_runs(cells.runs().iter().map(of_run).collect())
}

/// The smallest box that holds a set, which must have a cell.
pub fn bounds(cells: &Cells) -> CellBox {
    cells.runs().iter().fold(CellBox { min: IVec3::MAX, max: IVec3::MIN }, |all, run| {
        let first = IVec3::new(run.start as i32, run.y as i32, run.z as i32);
        CellBox { min: all.min.min(first), max: all.max.max((first + 1).with_x(run.end as i32)) }
    })
}
