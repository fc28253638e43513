//! The places where the links between cells meet obstacles.

use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::{GridSize, RowIndex};

/// Two parts touch if they are closer than this share of a link.
pub const TOUCHING: f64 = 1e-3;

/// The crossings of so few rows are sorted within a processor's cache.
const BAND_ROWS: usize = 32;

/// The place where a link from a cell first meets the surface of an obstacle.
#[derive(Clone, Copy, Debug)]
pub struct LinkCrossing {
    pub cell: UVec3,
    pub step: [i8; 3],
    /// The share of the link that lies before the surface.
    pub fraction: f32,
    /// The surface's unit normal, toward the cell's side.
    pub normal: Vec3,
    /// The share of the cell's cross-section that the surface covers. It is below 1 if the link
    /// grazes an edge.
    pub share: f32,
    /// Whether the link meets the surface from the solid's side.
    pub is_from_behind: bool,
    /// The index of the obstacle's patch, which is set once all obstacles are known.
    pub boundary: u32,
}

impl LinkCrossing {
    /// A key that sorts cells in the order of memory.
    pub fn key(cell: UVec3) -> [u32; 3] {
        [cell.z, cell.y, cell.x]
    }

    fn row(&self, grid: GridSize) -> usize {
        grid.row_number(self.cell.y as usize, self.cell.z as usize)
    }

    /// A number that sorts the links of one band by cell, and then by step.
    fn place_in_band(&self, grid: GridSize) -> u64 {
        let cell = ((self.row(grid) % BAND_ROWS) as u64) << 32 | u64::from(self.cell.x);
        self.step.iter().fold(cell, |place, &step| place << 2 | (step + 1) as u64)
    }

    /// A link that grazes an edge leaves the solid where it enters, or a little before.
    fn distance(&self) -> f32 {
        self.fraction + if self.is_from_behind { 0.25 } else { 0.0 }
    }

    fn slope(&self) -> f32 {
        self.normal.dot(self.step.map(f32::from).into())
    }
}

/// The nearest crossing on each link of a grid, in the order of memory.
#[derive(Default)]
pub struct LinkCrossings {
    /// It ends with the last band that has a crossing.
    bands: Vec<Band>,
}

/// The crossings of [`BAND_ROWS`] rows.
struct Band {
    cuts: Vec<LinkCrossing>,
    rows: RowIndex,
}

impl LinkCrossings {
    /// Keeps the nearest of the crossings on each link. Of equal ones, it keeps the earliest.
    pub fn nearest_of(mut parts: Vec<Vec<LinkCrossing>>, grid: GridSize) -> Self {
        let band = |cut: &LinkCrossing| cut.row(grid) / BAND_ROWS;
        parts.par_iter_mut().for_each(|part| part.sort_by_key(band));
        let stretches =
            parts.par_iter().flat_map_iter(|part| part.chunk_by(|a, b| band(a) == band(b)));
        let mut stretches: Vec<_> = stretches.map(|own| (band(&own[0]), own)).collect();
        stretches.par_sort_by_key(|own| own.0);
        let bands = (0..stretches.last().map_or(0, |last| last.0 + 1)).into_par_iter().map(|n| {
            let later = &stretches[stretches.partition_point(|own| own.0 < n)..];
            let cuts = later.iter().take_while(|own| own.0 == n).flat_map(|own| own.1);
            Band::new(nearest(cuts, grid), grid)
        });
        Self { bands: bands.collect() }
    }

    /// The same for the crossings of several obstacles, each of which comes after its patch.
    pub fn merged(obstacles: &[(usize, &Self)], grid: GridSize) -> Self {
        let count = obstacles.iter().map(|own| own.1.bands.len()).max().unwrap_or(0);
        let bands = (0..count).into_par_iter().map(|n| {
            let (mut cuts, mut sources) = (Vec::new(), 0);
            for &(patch, own) in obstacles {
                let own = own.bands.get(n).map_or(&[][..], |band| &band.cuts);
                cuts.extend(own.iter().map(|&cut| LinkCrossing { boundary: patch as u32, ..cut }));
                sources += usize::from(!own.is_empty());
            }
            Band::new(if sources > 1 { nearest(cuts.iter(), grid) } else { cuts }, grid)
        });
        Self { bands: bands.collect() }
    }

    /// Moves every crossing to the middle of its link, and turns its normal along the link.
    pub fn make_staircase(&mut self) {
        for cut in self.bands.iter_mut().flat_map(|band| &mut band.cuts) {
            (cut.fraction, cut.normal) = (0.5, -Vec3::from(cut.step.map(f32::from)).normalize());
        }
    }

    pub fn count(&self) -> usize {
        self.bands.iter().map(|band| band.cuts.len()).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &LinkCrossing> {
        self.bands.iter().flat_map(|band| &band.cuts)
    }

    pub fn par_iter(&self) -> impl ParallelIterator<Item = &LinkCrossing> {
        self.bands.par_iter().flat_map_iter(|band| &band.cuts)
    }

    pub fn par_iter_mut(&mut self) -> impl ParallelIterator<Item = &mut LinkCrossing> {
        self.bands.par_iter_mut().flat_map_iter(|band| &mut band.cuts)
    }

    /// Those of the links of `cells` cells along x, from `cell` on.
    pub fn of_cells(&self, grid: GridSize, cell: IVec3, cells: usize) -> &[LinkCrossing] {
        let row = grid.row_number(cell.y as usize, cell.z as usize);
        let Some(band) = self.bands.get(row / BAND_ROWS) else { return &[] };
        let (row, end) =
            (&band.cuts[band.rows.range(row % BAND_ROWS)], cell.x as u32 + cells as u32);
        let rest = &row[row.partition_point(|cut| cut.cell.x < cell.x as u32)..];
        &rest[..rest.iter().take_while(|cut| cut.cell.x < end).count()]
    }
}

impl Band {
    fn new(cuts: Vec<LinkCrossing>, grid: GridSize) -> Self {
        let rows = RowIndex::new(BAND_ROWS, cuts.iter().map(|cut| cut.row(grid) % BAND_ROWS));
        Self { cuts, rows }
    }
}

/// Sorts the crossings of one band, and keeps the nearest on each link. At an edge, it keeps the
/// face that the link meets most squarely.
fn nearest<'a>(cuts: impl Iterator<Item = &'a LinkCrossing>, grid: GridSize) -> Vec<LinkCrossing> {
    let mut sorted = Vec::from_iter(cuts.map(|cut| (cut.place_in_band(grid), cut)));
    sorted.sort_by_key(|own| own.0);
    let mut kept = Vec::with_capacity(sorted.len());
    for link in sorted.chunk_by_mut(|a, b| a.0 == b.0) {
        link.sort_by(|(_, a), (_, b)| {
            a.distance().total_cmp(&b.distance()).then(a.slope().total_cmp(&b.slope()))
        });
        let mut first = *link[0].1;
        for (_, cut) in &link[1..] {
            if cut.distance() - first.distance() < TOUCHING as f32 {
                first.share = (first.share + cut.share).min(1.0);
            }
        }
        kept.push(first);
    }
    kept
}
