//! The part of each cell that each body fills, as a bit for each of 64 samples.

use std::sync::Arc;

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use crate::error::Result;
use crate::lattice::geometry::{CellBox, Cells, GridSize, LevelCells, Obstacle, uncovered_cells};
use crate::lattice::model::LevelFrame;
use crate::mesh::{Bounds, Transform};

/// The samples of a cell: 4³, or 8² in two dimensions. They are numbered with x fastest.
#[derive(Clone, Copy)]
pub struct Samples {
    pub side: i32,
    pub dimensions: usize,
}

impl Samples {
    pub fn new(dimensions: usize) -> Self {
        Self { side: if dimensions == 2 { 8 } else { 4 }, dimensions }
    }

    /// The centre of a sample, from the corner of its cell. In two dimensions z is 0.
    pub fn centre(self, bit: u32) -> DVec3 {
        let along = |k: usize| {
            (f64::from(bit as i32 / self.side.pow(k as u32) % self.side) + 0.5)
                / f64::from(self.side)
        };
        [0, 1, 2].map(|k| if k < self.dimensions { along(k) } else { 0.0 }).into()
    }

    /// The bit of the sample that has a place, which counts from the corner of its cell.
    pub fn bit_at(self, place: DVec3) -> u64 {
        let sample = (place * f64::from(self.side))
            .as_ivec3()
            .clamp(IVec3::ZERO, IVec3::splat(self.side - 1));
        1 << sample.dot(IVec3::new(1, self.side, self.side * self.side))
    }

    pub fn centroid(self, mask: u64) -> DVec3 {
        match mask {
            u64::MAX => self.centre(0).midpoint(self.centre(63)),
            _ => {
                bits(mask).map(|bit| self.centre(bit)).sum::<DVec3>() / f64::from(mask.count_ones())
            }
        }
    }

    /// The samples that lie one step up or down an axis from those of a mask: in its own cell, and
    /// in the next.
    pub fn beside(self, mask: u64, axis: usize, is_up: bool) -> [u64; 2] {
        let (stride, side) = ((self.side as u32).pow(axis as u32), self.side as u32);
        let lowest = (u64::MAX / (u64::MAX >> (64 - stride * side))) * ((1 << stride) - 1);
        let across = stride * (side - 1);
        match is_up {
            true => [(mask & !(lowest << across)) << stride, mask >> across & lowest],
            false => [(mask & !lowest) >> stride, (mask & lowest) << across],
        }
    }
}

pub fn bits(mask: u64) -> impl Iterator<Item = u32> {
    (0..64).filter(move |bit| mask >> bit & 1 == 1)
}

/// Where one level lies, and which cells it owns.
#[derive(Clone)]
pub struct LevelGeometry {
    pub frame: LevelFrame,
    pub grid: GridSize,
    pub cells: Arc<LevelCells>,
}

/// An obstacle, in the units of the coarsest level.
pub struct SampledBody<'a> {
    pub task: usize,
    pub obstacle: &'a Obstacle,
    pub conducts: bool,
    /// Whether it has parts. Any other body only takes room from the later ones.
    pub is_kept: bool,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub x: i32,
    pub task: u32,
    pub mask: u64,
    /// It has none unless its body conducts.
    pub node: Option<u32>,
}

/// The parts of one level's own cells, in and next to the bodies that conduct.
pub struct LevelParts {
    pub geometry: LevelGeometry,
    pub window: CellBox,
    /// For each row of that window, its parts in the order of x.
    pub rows: Vec<Vec<Part>>,
}

impl LevelParts {
    /// Where bodies overlap, the first has the solid. The nodes are not yet numbered.
    pub fn new(geometry: LevelGeometry, bodies: &[SampledBody<'_>]) -> Result<Self> {
        let LevelGeometry { frame, grid, .. } = geometry;
        let boxes = bodies
            .iter()
            .filter(|own| own.conducts)
            .map(|own| cells_around(own.obstacle, &geometry));
        let window = boxes
            .filter(|own| !own.is_empty())
            .reduce(|a, b| CellBox { min: a.min.min(b.min), max: a.max.max(b.max) });
        let Some(window) = window else {
            return Ok(Self {
                geometry,
                window: CellBox { min: IVec3::ZERO, max: IVec3::ZERO },
                rows: Vec::new(),
            });
        };
        let (side, diagonal) = (Samples::new(grid.dimensions).side, grid.diagonal());
        let per_cell = diagonal * (side - 1) + 1;
        let fine = GridSize { cells: (window.size() * per_cell).as_usizevec3().into(), ..grid };
        let to_samples =
            (frame.transform()?.then(&Transform::translation((-window.min.as_dvec3()).into())))
                .then(&Transform::scaling([side.into(); 3])?);
        let spans = [0, 1, 2].map(|k| window.size()[k] == geometry.cells.domain.as_ivec3()[k]);
        let (mut free, mut filled) = (Cells::block(&[0; 3], &fine.cells)?, Vec::new());
        for body in bodies
            .iter()
            .filter(|own| !cells_around(own.obstacle, &geometry).intersection(&window).is_empty())
        {
            let periodic = [0, 1, 2].map(|k| spans[k] && body.obstacle.periodic_axes()[k]);
            let placed =
                body.obstacle.transformed(&to_samples).filling(Cells::default()).periodic(periodic);
            let own = free.without(&uncovered_cells(&[placed], fine)?);
            free = free.without(&own);
            filled.extend(body.is_kept.then_some((body, own)));
        }
        let of_row = |row: usize| {
            let (first, mut parts) = (window.row(row), Vec::new());
            for (body, samples) in &filled {
                let mut masks = Vec::new();
                for within in (CellBox { min: IVec3::ZERO, max: per_cell }).rows() {
                    let [_, y, z] =
                        ((first - window.min) * per_cell + within).as_usizevec3().into();
                    for x in samples.row(y, z).flat_map(|run| run.start as i32..run.end as i32) {
                        masks.resize(window.size().x as usize, 0u64);
                        masks[(x / side) as usize] |=
                            1 << ((within.z * side + within.y) * side + x % side);
                    }
                }
                let own = (first.x..)
                    .zip(masks)
                    .filter(|&(x, mask)| mask != 0 && geometry.cells.owns(first.with_x(x)));
                parts.extend(own.map(|(x, mask)| Part {
                    x,
                    task: body.task as u32,
                    mask,
                    node: body.conducts.then_some(0),
                }));
            }
            parts.sort_by_key(|own| own.x);
            parts
        };
        let rows = (0..window.row_count()).into_par_iter().map(of_row).collect();
        Ok(Self { geometry, window, rows })
    }

    pub fn owns(&self, cell: IVec3) -> bool {
        self.geometry.grid.contains(cell) && self.geometry.cells.owns(cell)
    }

    pub fn of_cell(&self, cell: IVec3) -> &[Part] {
        if !self.window.contains(cell) {
            return &[];
        }
        let within = cell - self.window.min;
        let row = &self.rows[(within.z * self.window.size().y + within.y) as usize];
        &row[row.partition_point(|own| own.x < cell.x)..row.partition_point(|own| own.x <= cell.x)]
    }
}

/// The cells of a level that an obstacle may reach or touch.
fn cells_around(obstacle: &Obstacle, level: &LevelGeometry) -> CellBox {
    let whole = CellBox::whole(level.grid);
    let Some(Bounds { min, max }) = obstacle.solid_bounds() else { return whole };
    let [min, max] = [min, max].map(|own| {
        level.frame.point_on_level(own.into()).clamp(DVec3::splat(-1e9), DVec3::splat(1e9))
    });
    let is_whole =
        [0, 1, 2].map(|k| k >= level.grid.dimensions || obstacle.periodic_axes()[k]).into();
    let [min, max] = [(whole.min, min.floor() - 1.0), (whole.max, max.ceil() + 1.0)];
    let [min, max] = [min, max].map(|(whole, own)| IVec3::select(is_whole, whole, own.as_ivec3()));
    CellBox { min, max }.intersection(&whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_beside_another_lies_one_step_away() {
        for samples in [2, 3].map(Samples::new) {
            for (bit, axis) in
                (0..64).flat_map(|bit| (0..samples.dimensions).map(move |axis| (bit, axis)))
            {
                for (is_up, sign) in [(true, 1.0), (false, -1.0)] {
                    let place =
                        samples.centre(bit) + sign * DVec3::AXES[axis] / f64::from(samples.side);
                    let mut expected = [0; 2];
                    expected[usize::from(!(0.0..1.0).contains(&place[axis]))] =
                        samples.bit_at(place.fract_gl());
                    assert_eq!(samples.beside(1 << bit, axis, is_up), expected);
                }
            }
        }
    }
}
