//! Voxelisation of an obstacle: the cells that it covers, and where it cuts the links between
//! cells.

use glam::{DVec3, IVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::intersect::{GridSurface, LineCrossing, ON_FACE};
use super::perturbation::Perturbations;
use super::{
    CellRun, Cells, GridSize, MIN_CELLS_PER_THREAD, Obstacle, RowIndex, Wetted, fill, periodic,
};
use crate::error::{Result, collect_in_order, require};
use crate::lattice::model::Descriptor;

/// Two parts touch if they are closer than this share of a link.
const TOUCHING: f64 = 1e-3;

/// The wall of a face that was aligned with the grid may lie a little beyond the end of its link.
const FARTHEST_CUT: f32 = 1.1;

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

    /// Sorts crossings, and keeps the nearest on each link. At an edge, it keeps the face that the
    /// link meets most squarely.
    pub fn keep_nearest(cuts: &mut Vec<Self>) {
        let link = |cut: &Self| (Self::key(cut.cell), cut.step);
        // A link that grazes an edge leaves the solid where it enters, or a little before.
        let distance = |cut: &Self| cut.fraction + if cut.is_from_behind { 0.25 } else { 0.0 };
        let slope = |cut: &Self| cut.normal.dot(cut.step.map(f32::from).into());
        cuts.par_sort_by(|a, b| {
            let nearer = link(a).cmp(&link(b)).then(distance(a).total_cmp(&distance(b)));
            nearer.then_with(|| slope(a).total_cmp(&slope(b)))
        });
        cuts.dedup_by(|cut, nearest| {
            let is_same = link(cut) == link(nearest);
            if is_same && distance(cut) - distance(nearest) < TOUCHING as f32 {
                nearest.share = (nearest.share + cut.share).min(1.0);
            }
            is_same
        });
    }
}

/// An obstacle on one grid. Its links wrap around every axis, because it is not yet known which
/// faces are periodic.
pub struct VoxelizedObstacle {
    pub cells: Cells,
    pub cuts: Vec<LinkCrossing>,
    /// Along each axis, the first cell of a period of the grid that holds the whole obstacle, if
    /// there is such a period.
    pub period: [Option<i32>; 3],
    pub is_staircase: bool,
}

impl VoxelizedObstacle {
    pub fn new(obstacle: &Obstacle, grid: GridSize, descriptor: &Descriptor) -> Result<Self> {
        let (size, surfaces) = (grid.cells, surfaces_of(obstacle, grid)?);
        let mut cells = covered_cells(obstacle, &surfaces, grid)?;
        let of_row = |run: &CellRun| grid.row_number(run.y, run.z);
        let rows = RowIndex::new(grid, cells.runs().iter().map(of_row));
        let is_fluid = |cut: &LinkCrossing| {
            let [x, y, z] = cut.cell.as_usizevec3().into();
            let row = rows.entries(cells.runs(), grid.row_number(y, z));
            row.get(row.partition_point(|run| run.end <= x)).is_none_or(|run| x < run.start)
        };
        // Most crossings of overlapping parts lie in the solid, so each part's are thinned at once.
        let thinned = |crossings: Vec<LineCrossing>, along: IVec3| -> Vec<(Vec<_>, Vec<_>)> {
            let part = |crossings: &[LineCrossing]| {
                let centres = crossings.iter().filter(|crossing| crossing.is_on_centre);
                let centres =
                    centres.map(|p| (p.origin + p.at.round() as i32 * along).as_usizevec3());
                let centres =
                    centres.filter(|cell| cell.cmplt(size.into()).all()).map(<[_; 3]>::from);
                let ends =
                    crossings.iter().filter_map(|p| cut_link(p, along, obstacle.wetted, grid));
                (ends.flatten().filter(is_fluid).collect(), centres.collect())
            };
            crossings.par_chunks(MIN_CELLS_PER_THREAD).map(part).collect()
        };
        let parts = directions(descriptor).into_iter().flat_map(|along| {
            let crossings = surfaces.par_iter().map(|surface| surface.crossings(along));
            if obstacle.wetted != Wetted::Inside {
                return crossings.flat_map_iter(|own| thinned(own, along)).collect();
            }
            let mut crossings = joined(crossings.collect());
            keep_outermost(&mut crossings);
            thinned(crossings, along)
        });
        let (cuts, on_surface): (Vec<_>, Vec<_>) = parts.unzip();
        let (mut cuts, on_surface) = (joined(cuts), Cells::list(on_surface.concat())?);
        if !on_surface.is_empty() {
            cells = Cells::union([&cells, &on_surface]);
            cuts.retain(|cut| !on_surface.contains(cut.cell.as_usizevec3().into()));
        }
        LinkCrossing::keep_nearest(&mut cuts);
        for cut in cuts.iter_mut().filter(|_| obstacle.staircase) {
            (cut.fraction, cut.normal) = (0.5, -Vec3::from(cut.step.map(f32::from)).normalize());
        }
        let period = periodic::period(&obstacle.shapes, size);
        Ok(Self { cells, cuts, period, is_staircase: obstacle.staircase })
    }
}

/// Concatenates lists on all threads, because touching new memory takes longer than finding them.
pub fn joined<T: Copy + Send + Sync>(parts: Vec<Vec<T>>) -> Vec<T> {
    let Some(&any) = parts.iter().find_map(|part| part.first()) else { return Vec::new() };
    let mut all: Vec<T> = rayon::iter::repeat_n(any, parts.iter().map(Vec::len).sum()).collect();
    let mut rest = &mut all[..];
    let places = Vec::from_iter(parts.iter().filter_map(|part| rest.split_off_mut(..part.len())));
    places.into_par_iter().zip(parts).for_each(|(place, part)| place.copy_from_slice(&part));
    all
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
    Ok(points)
}

fn surfaces_of(obstacle: &Obstacle, grid: GridSize) -> Result<Vec<GridSurface>> {
    require!(!obstacle.shapes.is_empty(), "an obstacle needs a shape");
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
    let inside = || Cells::union(&surfaces.par_iter().map(fill::fill).collect::<Vec<_>>());
    Ok(match obstacle.wetted {
        Wetted::Outside => inside(),
        Wetted::Inside => Cells::block(&[0; 3], &grid.cells)?.without(&inside()),
        Wetted::Both => Cells::default(),
    })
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

/// The crossing as seen from each end of its link, unless it lies outside the grid.
fn cut_link(
    crossing: &LineCrossing,
    along: IVec3,
    wetted: Wetted,
    grid: GridSize,
) -> Option<[LinkCrossing; 2]> {
    let size = grid.as_ivec3();
    let at = crossing.at + f64::from(crossing.offset);
    let point = crossing.origin.as_dvec3() + at * along.as_dvec3() + 0.5;
    for k in 0..grid.dimensions {
        let depth = point[k].min(f64::from(size[k]) - point[k]);
        // The flat end of a pipe that is as long as a periodic grid must not close it.
        if depth < -ON_FACE || (depth < ON_FACE && crossing.normal[k].abs() > 0.999) {
            return None;
        }
    }
    let flat = if grid.dimensions == 2 { Vec3::ONE - Vec3::Z } else { Vec3::ONE };
    let facing =
        (crossing.normal * flat).normalize_or_zero() * if crossing.entering { 1.0 } else { -1.0 };
    let before = crossing.origin + crossing.after * along;
    let fraction = (at - f64::from(crossing.after)) as f32;
    let cut = |cell: IVec3, step: IVec3, fraction: f32, normal| LinkCrossing {
        cell: cell.rem_euclid(size).as_uvec3(),
        step: step.as_i8vec3().into(),
        fraction: fraction.clamp(0.0, FARTHEST_CUT),
        normal,
        share: crossing.share,
        is_from_behind: match wetted {
            Wetted::Outside => crossing.entering != (step == along),
            Wetted::Inside => crossing.entering == (step == along),
            Wetted::Both => false,
        },
        boundary: 0,
    };
    Some([
        cut(before, along, fraction, facing),
        cut(before + along, -along, 1.0 - fraction, -facing),
    ])
}
