//! Label images as obstacles. Their walls lie halfway between the cells, as a staircase.

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use crate::lattice::geometry::link_crossings::LinkCrossing;
use crate::lattice::geometry::{CellBox, CellRun, Cells, GridSize};
use crate::mesh::VoxelSolid;

/// The cells whose centres lie in a solid.
pub fn fill(solid: &VoxelSolid, grid: GridSize) -> Cells {
    let (bounds, contains) = (solid.bounds(), solid.contains());
    let [min, max] =
        [DVec3::from(bounds.min) - 1.0, DVec3::from(bounds.max) + 1.0].map(|own| own.as_ivec3());
    let cells = CellBox { min, max }.intersection(&CellBox::whole(grid));
    let of_row = |n: usize| {
        let (first, mut runs) = (cells.row(n), Vec::<CellRun>::new());
        for x in (first.x..cells.max.x).filter(|&x| contains(grid.centre(first.with_x(x)).into())) {
            let [x, y, z] = first.with_x(x).as_usizevec3().into();
            match runs.last_mut() {
                Some(run) if run.end == x => run.end += 1,
                _ => runs.push(CellRun { z, y, start: x, end: x + 1 }),
            }
        }
        runs
    };
    let rows = if cells.is_empty() { 0 } else { cells.row_count() };
    Cells::from_runs((0..rows).into_par_iter().flat_map_iter(of_row).collect())
}

/// Which cells of a grid are solid, with a bit for each.
pub struct SolidBits {
    grid: GridSize,
    words_per_row: usize,
    words: Vec<u64>,
}

impl SolidBits {
    pub fn new(solid: &Cells, grid: GridSize) -> Self {
        let words_per_row = grid.cells[0].div_ceil(64);
        let mut words = vec![0u64; words_per_row * grid.row_count()];
        words.par_chunks_mut(words_per_row).enumerate().for_each(|(n, words)| {
            let runs = solid.row(n % grid.cells[1], n / grid.cells[1]);
            runs.flat_map(|run| run.start..run.end).for_each(|x| words[x / 64] |= 1 << (x % 64));
        });
        Self { grid, words_per_row, words }
    }

    fn has(&self, place: IVec3) -> bool {
        let [x, y, z] = self.grid.wrapped(place).as_usizevec3().into();
        self.words[self.grid.row_number(y, z) * self.words_per_row + x / 64] >> (x % 64) & 1 == 1
    }

    /// Whether steps along the axes lead through fluid from a fluid cell to the end of a link.
    fn connects(&self, cell: IVec3, step: IVec3) -> bool {
        let mut parts =
            IVec3::AXES.into_iter().map(|axis| axis * step).filter(|&own| own != IVec3::ZERO);
        step == IVec3::ZERO
            || parts.any(|own| !self.has(cell + own) && self.connects(cell + own, step - own))
    }

    /// What `visit` finds at each fluid cell.
    fn at_fluid<T: Send, I: Iterator<Item = T>>(
        &self,
        visit: impl Fn(IVec3) -> I + Sync,
    ) -> Vec<T> {
        let whole = CellBox::whole(self.grid);
        let of_row = |n| {
            let first = whole.row(n);
            (0..whole.max.x)
                .map(move |x| first.with_x(x))
                .filter(|&cell| !self.has(cell))
                .flat_map(&visit)
        };
        (0..whole.row_count()).into_par_iter().flat_map_iter(of_row).collect()
    }

    /// The diagonal links between two fluid cells that pass where solid voxels touch. A thin tilted
    /// wall would leak through them. `directions` has one of each pair.
    pub fn pinched_links(&self, directions: &[IVec3]) -> Vec<LinkCrossing> {
        let diagonals = directions.iter().filter(|own| own.length_squared() > 1);
        let steps = Vec::from_iter(diagonals.flat_map(|&own| [own, -own]));
        self.at_fluid(|cell| {
            let is_at_wall = |axis: &IVec3| self.has(cell + axis) || self.has(cell - axis);
            let walls =
                IVec3::AXES[..self.grid.dimensions].iter().filter(|own| is_at_wall(own)).count();
            let possible = steps.iter().take(if walls > 0 { steps.len() } else { 0 });
            possible.filter(move |&&step| !self.has(cell + step) && !self.connects(cell, step)).map(
                move |step| LinkCrossing {
                    cell: cell.as_uvec3(),
                    step: step.as_i8vec3().into(),
                    fraction: 0.5,
                    normal: -step.as_vec3().normalize(),
                    share: 1.0,
                    is_from_behind: false,
                    boundary: 0,
                },
            )
        })
    }

    /// The middle of each side between a fluid cell and a solid one.
    pub fn surface_points(&self) -> Vec<DVec3> {
        self.at_fluid(|cell| {
            let steps =
                IVec3::AXES.into_iter().take(self.grid.dimensions).flat_map(|own| [own, -own]);
            let walls =
                steps.filter(move |&step| self.grid.contains(cell + step) && self.has(cell + step));
            walls.map(move |step| self.grid.centre(cell) + step.as_dvec3() / 2.0)
        })
    }
}
