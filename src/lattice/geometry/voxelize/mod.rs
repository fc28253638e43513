//! Voxelisation of an obstacle: the cells that it covers, and where it cuts the links between
//! cells.

mod fill;
mod image;
mod intersect;
mod periodic;
mod perturbation;
mod snapping;
#[cfg(test)]
mod tests;

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;

pub use periodic::cut_off;

use self::image::SolidBits;
use self::intersect::{GridSurface, LineCrossing, ON_FACE};
use self::perturbation::Perturbations;
use super::link_crossings::{LinkCrossing, LinkCrossings, TOUCHING};
use super::lists::joined;
use super::row_index::RunIndex;
use super::{Cells, GridSize, MIN_CELLS_PER_THREAD, Obstacle, Wetted};
use crate::error::{Result, collect_in_order, require};
use crate::lattice::model::Descriptor;

/// The wall of a face that was aligned with the grid may lie a little beyond the end of its link.
const FARTHEST_CUT: f32 = 1.1;

/// An obstacle on one grid. Its links wrap around every axis, because it is not yet known which
/// faces are periodic.
pub struct VoxelizedObstacle {
    pub obstacle: Obstacle,
    pub cells: Cells,
    pub cuts: LinkCrossings,
    /// Along each axis, the first cell of a period of the grid that holds the whole obstacle, if
    /// there is such a period.
    pub period: [Option<i32>; 3],
    pub is_staircase: bool,
}

impl VoxelizedObstacle {
    pub fn new(obstacle: &Obstacle, grid: GridSize, descriptor: &Descriptor) -> Result<Self> {
        let (size, surfaces) = (grid.cells, surfaces_of(obstacle, grid)?);
        let mut cells = covered_cells(obstacle, &surfaces, grid)?;
        let solid = RunIndex::new(grid, cells.runs().iter().copied());
        let is_fluid = |cell| solid.find(grid, cell).is_none();
        // Most crossings of overlapping parts lie in the solid, so each part's are thinned at once.
        let thinned = |crossings: &[LineCrossing], along: IVec3| {
            let cuts = cut_links(crossings, along, (obstacle.wetted, grid), is_fluid);
            (cuts, centres_on(crossings, along, grid))
        };
        // The parts that enclose a fluid have one surface together.
        let is_enclosure = obstacle.wetted == Wetted::Inside;
        let together = if is_enclosure { surfaces.len().max(1) } else { 1 };
        let directions = directions(descriptor);
        let parts = surfaces.par_chunks(together).flat_map_iter(|surfaces| {
            directions.iter().flat_map(|&along| {
                let mut all = joined(surfaces.par_iter().map(|own| own.crossings(along)).collect());
                if is_enclosure {
                    keep_outermost(&mut all);
                }
                let parts = all.par_chunks(MIN_CELLS_PER_THREAD);
                parts.map(|own| thinned(own, along)).collect::<Vec<_>>()
            })
        });
        let (mut cuts, on_surface): (Vec<_>, Vec<_>) = parts.unzip();
        let on_surface = Cells::list(on_surface.concat())?;
        if !on_surface.is_empty() {
            cells = Cells::union([&cells, &on_surface]);
            let is_off = |cut: &LinkCrossing| !on_surface.contains(cut.cell.as_usizevec3().into());
            cuts.par_iter_mut().for_each(|part| part.retain(is_off));
        }
        if !obstacle.voxels.is_empty() {
            cuts.push(SolidBits::new(&cells, grid).pinched_links(&directions));
        }
        let mut cuts = LinkCrossings::nearest_of(cuts, grid);
        if obstacle.staircase {
            cuts.make_staircase();
        }
        let period = periodic::period(obstacle.bounds(), size);
        Ok(Self {
            obstacle: obstacle.clone(),
            cells,
            cuts,
            period,
            is_staircase: obstacle.staircase || !obstacle.voxels.is_empty(),
        })
    }
}

/// The cells that these obstacles leave to the fluid, and perhaps some whose centres lie on them.
pub fn uncovered_cells(obstacles: &[Obstacle], grid: GridSize) -> Result<Cells> {
    let covered = obstacles.iter().map(|own| covered_cells(own, &surfaces_of(own, grid)?, grid));
    let covered = Cells::union(&covered.collect::<Result<Vec<_>>>()?);
    Ok(Cells::block(&[0; 3], &grid.cells)?.without(&covered))
}

/// Where the lines of centres along the axes meet an obstacle's surface, in lattice units.
pub fn surface_points(obstacle: &Obstacle, grid: GridSize) -> Result<Vec<DVec3>> {
    let (surfaces, mut points) = (surfaces_of(obstacle, grid)?, Vec::new());
    for &along in &IVec3::AXES[..grid.dimensions] {
        let crossings = surfaces.par_iter().flat_map_iter(|surface| surface.crossings(along));
        points.par_extend(crossings.map(|own| grid.centre(own.origin) + own.at * along.as_dvec3()));
    }
    if !obstacle.voxels.is_empty() {
        points.extend(
            SolidBits::new(&covered_cells(obstacle, &surfaces, grid)?, grid).surface_points(),
        );
    }
    Ok(points)
}

fn surfaces_of(obstacle: &Obstacle, grid: GridSize) -> Result<Vec<GridSurface>> {
    let has_voxels = !obstacle.voxels.is_empty();
    require!(has_voxels || !obstacle.shapes.is_empty(), "an obstacle needs a shape");
    require!(
        !has_voxels || obstacle.wetted != Wetted::Both,
        "voxels have a thickness, so they are no sheet"
    );
    require!(
        !has_voxels || obstacle.periodic == [false; 3],
        "voxels do not wrap round a periodic face; mirror them"
    );
    let surface = |shape| {
        if obstacle.wetted != Wetted::Both {
            fill::require_closed(shape)?;
        }
        let mut surface = GridSurface::new(shape, grid.cells, grid.dimensions)?;
        // Several parts that enclose the fluid must stay joined. Round parts cannot be aligned
        // with the grid, so none of those parts is.
        if obstacle.wetted != Wetted::Inside || obstacle.shapes.len() == 1 {
            surface.align(grid.dimensions);
        }
        Ok(surface)
    };
    collect_in_order(periodic::images(obstacle, grid)?.par_iter().map(surface))
}

fn covered_cells(obstacle: &Obstacle, surfaces: &[GridSurface], grid: GridSize) -> Result<Cells> {
    let inside = || {
        let images = obstacle.voxels.par_iter().map(|own| image::fill(own, grid));
        Cells::union(&surfaces.par_iter().map(fill::fill).chain(images).collect::<Vec<_>>())
    };
    let cells = match obstacle.wetted {
        Wetted::Outside => inside(),
        Wetted::Inside => Cells::block(&[0; 3], &grid.cells)?.without(&inside()),
        Wetted::Both => Cells::default(),
    };
    obstacle.filled.require_inside(grid)?;
    Ok(if obstacle.filled.is_empty() { cells } else { Cells::union([&cells, &*obstacle.filled]) })
}

/// One of each pair of opposite directions, and their projections onto the faces, because a slip
/// face or an opening passes populations on along those.
fn directions(descriptor: &Descriptor) -> Vec<IVec3> {
    let projections = |c: &[i32; 3]| {
        [[1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 0]].map(|kept| [0, 1, 2].map(|k| c[k] * kept[k]))
    };
    let mut all: Vec<[i32; 3]> = descriptor.velocities().iter().flat_map(projections).collect();
    all.retain(|&c| c > [0; 3]);
    all.sort_unstable();
    all.dedup();
    all.into_iter().map(IVec3::from).collect()
}

/// Drops the surfaces that lie inside the union of the parts, where they would block the fluid.
fn keep_outermost(crossings: &mut Vec<LineCrossing>) {
    let at = |p: &LineCrossing| p.at - if p.entering { TOUCHING } else { 0.0 };
    crossings.par_sort_by(|a, b| {
        a.origin.to_array().cmp(&b.origin.to_array()).then(at(a).total_cmp(&at(b)))
    });
    crossings.par_chunk_by_mut(|a, b| a.origin == b.origin).for_each(|line| {
        let is_tied = line.iter().any(|crossing| crossing.perturbations != Perturbations::ALL);
        let tried = Perturbations::each().filter(|_| is_tied);
        for these in tried.chain((!is_tied).then_some(Perturbations::ALL)) {
            let mut depth = 0;
            for crossing in line.iter_mut().filter(|crossing| crossing.perturbations.meets(these)) {
                let before = depth;
                depth += if crossing.entering { 1 } else { -1 };
                if before != 0 && depth != 0 {
                    crossing.perturbations = crossing.perturbations & !these;
                }
            }
        }
    });
    crossings.retain(|crossing| crossing.perturbations != Perturbations::NONE);
}

/// The cells of the grid whose centres lie exactly on these crossings.
fn centres_on(crossings: &[LineCrossing], along: IVec3, grid: GridSize) -> Vec<[usize; 3]> {
    let centres = crossings.iter().filter(|crossing| crossing.is_on_centre);
    let centres = centres.map(|p| p.origin + p.at.round() as i32 * along);
    centres.filter(|&cell| grid.contains(cell)).map(|cell| cell.as_usizevec3().into()).collect()
}

/// The crossings within the grid, as seen from each end of their links that lies in the fluid.
fn cut_links(
    crossings: &[LineCrossing],
    along: IVec3,
    (wetted, grid): (Wetted, GridSize),
    is_fluid: impl Fn(IVec3) -> bool,
) -> Vec<LinkCrossing> {
    let flat = if grid.dimensions == 2 { Vec3::ONE - Vec3::Z } else { Vec3::ONE };
    let mut cuts = Vec::new();
    for crossing in crossings {
        let at = crossing.at + f64::from(crossing.offset);
        let before = crossing.origin + crossing.after * along;
        let fraction = (at - f64::from(crossing.after)) as f32;
        for (end, step, fraction) in
            [(before, along, fraction), (before + along, -along, 1.0 - fraction)]
        {
            let (cell, enters) = (grid.wrapped(end), crossing.entering == (step == along));
            let point = || crossing.origin.as_dvec3() + at * along.as_dvec3() + 0.5;
            if !is_fluid(cell) || !is_in_grid(point(), crossing.normal, grid) {
                continue;
            }
            cuts.push(LinkCrossing {
                cell: cell.as_uvec3(),
                step: step.as_i8vec3().into(),
                fraction: fraction.clamp(0.0, FARTHEST_CUT),
                normal: (crossing.normal * flat).normalize_or_zero()
                    * if enters { 1.0 } else { -1.0 },
                share: crossing.share,
                is_from_behind: match wetted {
                    Wetted::Outside => !enters,
                    Wetted::Inside => enters,
                    Wetted::Both => false,
                },
                boundary: 0,
            });
        }
    }
    cuts.shrink_to_fit();
    cuts
}

/// Whether a point of a surface counts as lying in the grid. The flat end of a pipe that is as long
/// as a periodic grid does not, since it must not close the pipe.
fn is_in_grid(point: DVec3, normal: Vec3, grid: GridSize) -> bool {
    !(0..grid.dimensions).any(|k| {
        let depth = point[k].min(grid.cells[k] as f64 - point[k]);
        depth < -ON_FACE || (depth < ON_FACE && normal[k].abs() > 0.999)
    })
}
