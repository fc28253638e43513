//! The signed distance from a body that moves, sampled in the body's own frame.
//!
//! Only the cubes of one cell near the surface have samples, four to a side. They come from the same
//! crossings as the walls at rest do, so any shape can move.

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::link_crossings::LinkCrossing;
use super::voxelize::VoxelizedObstacle;
use super::{CellBox, Cells, GridSize, Obstacle, Region, Wetted, neighbourhood};
use crate::error::{Result, require};
use crate::lattice::model::Descriptor;
use crate::mesh::Transform;

/// The steps between samples along the side of a cube.
pub const STEPS: i32 = 4;
/// The bytes of a cube's samples.
pub const BRICK: usize = 128;
/// A sample counts in steps over this, so it reaches almost two of them.
pub const RESOLUTION: f64 = 64.0;
/// The bits of a cube's entry: it has no samples, it is solid then, and a link from it may meet the
/// surface. An entry with samples is their number, and is near too.
pub const PLAIN: u32 = 1 << 31;
pub const INSIDE: u32 = 1 << 30;
pub const NEAR: u32 = 1 << 29;

/// The cubes that a link and a step's motion reach across.
const REACH: i32 = 2;
/// A solid sample that is this deep makes its part more than a step thick.
const ALONE: i8 = 72;
const MOST_CUBES: f64 = 4e8;

pub struct DistanceField {
    /// The middle of its box, where the body is given.
    pub middle: DVec3,
    pub cubes: GridSize,
    /// An entry for each cube, with x varying fastest.
    pub entries: Vec<u32>,
    /// The samples, which are positive in the fluid.
    pub bricks: Vec<[i8; BRICK]>,
    /// Whether all beyond its box is solid.
    pub is_container: bool,
    /// No more cells than this are ever near it.
    pub most_near: usize,
    /// The ways from its middle to the points of its surface that lie farthest in some directions.
    pub extremes: Vec<DVec3>,
}

impl DistanceField {
    pub fn new(obstacle: &Obstacle, dimensions: usize) -> Result<Self> {
        require!(obstacle.voxels.is_empty(), "voxels have no true surface, so they cannot move");
        let (bounds, axes) = (obstacle.bounds(), DVec3::new(1.0, 1.0, f64::from(dimensions == 3)));
        let size =
            (DVec3::from(bounds.size()) + f64::from(2 * REACH + 2)).ceil() * axes + (1.0 - axes);
        require!(
            size.element_product() <= MOST_CUBES,
            "the box around a body that moves may have {MOST_CUBES:e} cells, and has {:.1e}; cut off what never reaches the fluid",
            size.element_product()
        );
        let (middle, cubes) = (
            DVec3::from(bounds.center()) * axes,
            GridSize::new(&size.as_usizevec3().to_array()[..dimensions])?,
        );
        // The samples are the centres of a grid's cells.
        let to_samples = Transform::translation(((size / 2.0 - middle) * axes).into())
            .then(&Transform::scaling([STEPS.into(); 3])?)
            .then(&Transform::translation((axes / 2.0).into()));
        let grid = GridSize {
            cells: (size * axes * f64::from(STEPS) + 1.0).as_usizevec3().into(),
            dimensions,
        };
        let placed = obstacle.transformed(&to_samples).periodic([false; 3]).staircase(false);
        let fine = VoxelizedObstacle::new(&placed, grid, &Descriptor::along_axes(dimensions))?;

        let whole = CellBox::whole(cubes);
        let number = |cube: IVec3| {
            cubes.row_number(cube.y as usize, cube.z as usize) * cubes.cells[0] + cube.x as usize
        };
        let nearby = fine.cuts.par_iter().flat_map_iter(|cut| {
            let [min, max] = [-2.0, 2.0]
                .map(|by| ((crossing_point(cut) + by) / f64::from(STEPS)).floor().as_ivec3());
            CellBox { min, max: max + 1 }
                .intersection(&whole)
                .cells()
                .map(move |cube| (number(cube), cube, cut))
        });
        let mut nearby: Vec<_> = nearby.collect();
        nearby.par_sort_unstable_by_key(|own| own.0);
        let groups = Vec::from_iter(nearby.chunk_by(|a, b| a.0 == b.0));
        let bricks = groups
            .par_iter()
            .map(|own| brick(own[0].1, own.iter().map(|own| own.2), &fine.cells, grid));

        let corners =
            Region::whole((cubes.as_ivec3() * STEPS).min(grid.as_ivec3()).as_usizevec3().into())
                .every(STEPS as usize);
        let mut entries = Vec::from_iter(
            corners.among(&fine.cells).into_iter().map(|own| PLAIN | if own { INSIDE } else { 0 }),
        );
        let mut reachable = vec![false; entries.len()];
        for (n, own) in groups.iter().enumerate() {
            entries[own[0].0] = n as u32;
            reachable[own[0].0] = true;
        }
        dilate(&mut reachable, cubes, REACH);
        entries.iter_mut().zip(&reachable).filter(|own| *own.1).for_each(|own| *own.0 |= NEAR);
        // A cell whose centre is in a cube lies within that cube and its neighbours, however it is turned.
        dilate(&mut reachable, cubes, 1);
        let most_near = reachable.iter().filter(|&&own| own).count()
            + 2 * whole.len() / whole.size().min_element().max(8) as usize;
        let is_container = obstacle.wetted == Wetted::Inside;
        let farthest = |way: IVec3| {
            let points = fine
                .cuts
                .iter()
                .map(|cut| crossing_point(cut) / f64::from(STEPS) - size * axes / 2.0);
            points.max_by(|a, b| a.dot(way.as_dvec3()).total_cmp(&b.dot(way.as_dvec3())))
        };
        let extremes = neighbourhood(dimensions).filter_map(farthest).collect();
        Ok(Self {
            middle,
            cubes,
            entries,
            bricks: bricks.collect(),
            is_container,
            most_near,
            extremes,
        })
    }
}

fn crossing_point(cut: &LinkCrossing) -> DVec3 {
    cut.cell.as_dvec3() + DVec3::from(cut.step.map(f64::from)) * f64::from(cut.fraction)
}

/// The samples of one cube, from the crossings near it.
fn brick<'a>(
    cube: IVec3,
    cuts: impl Iterator<Item = &'a LinkCrossing>,
    solid: &Cells,
    grid: GridSize,
) -> [i8; BRICK] {
    let samples = CellBox { min: cube * STEPS, max: cube * STEPS + grid.diagonal() * STEPS + 1 };
    let place = |sample: IVec3| {
        (sample - samples.min).dot(IVec3::new(1, STEPS + 1, (STEPS + 1).pow(2))) as usize
    };
    let is_solid = |sample: IVec3| solid.contains(sample.as_usizevec3().into());
    // The distance to the nearest crossing, and that from the surface there.
    let (mut nearest, mut is_thin) = ([(f64::MAX, f64::MAX); BRICK], [false; BRICK]);
    let mut is_alone = [false; BRICK];
    for cut in cuts {
        let (point, ends) = (
            crossing_point(cut),
            [IVec3::ZERO, cut.step.map(i32::from).into()].map(|own| cut.cell.as_ivec3() + own),
        );
        let around =
            CellBox { min: (point - 2.0).ceil().as_ivec3(), max: (point + 3.0).floor().as_ivec3() };
        for sample in around.intersection(&samples).cells() {
            let way = sample.as_dvec3() - point;
            // The crossings are at most a step apart, so beyond that the surface has an edge.
            let found =
                (way.length(), way.dot(cut.normal.as_dvec3()).abs().max(way.length() - 1.0));
            let known = &mut nearest[place(sample)];
            *known = if found.0 < 2.0 && found < *known { found } else { *known };
        }
        // A part between two samples takes both, so that it lets nothing through.
        if ends.iter().any(|&end| samples.contains(end)) && !is_solid(ends[1]) {
            ends.into_iter()
                .filter(|&end| samples.contains(end))
                .for_each(|end| is_thin[place(end)] = true);
        }
        // So must a part that has just one sample across it.
        let step = ends[1] - ends[0];
        if samples.contains(ends[1]) && cut.normal.dot(step.as_vec3()).abs() > 0.57 {
            is_alone[place(ends[1])] |= !is_solid(ends[1] + step);
        }
    }
    let mut brick = [0; BRICK];
    for (sample, n) in samples.cells().map(|own| (own, place(own))) {
        let size = (nearest[n].1 * RESOLUTION).round().clamp(1.0, 127.0) as i8;
        brick[n] = if is_thin[n] {
            (-RESOLUTION / 2.0) as i8
        } else if is_solid(sample) {
            if is_alone[n] && size < ALONE / 2 { -ALONE } else { -size }
        } else {
            size
        };
    }
    brick
}

/// Marks all cubes within a distance of a marked one along each axis.
fn dilate(marks: &mut [bool], cubes: GridSize, by: i32) {
    let mut stride = 1;
    for &length in cubes.axes() {
        let before = marks.to_vec();
        for n in (0..before.len()).filter(|&n| before[n]) {
            let at = n / stride % length;
            let reached = at.saturating_sub(by as usize)..length.min(at + by as usize + 1);
            reached.for_each(|to| marks[n + to * stride - at * stride] = true);
        }
        stride *= length;
    }
}
