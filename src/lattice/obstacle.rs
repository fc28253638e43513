//! Bodies with their true surface: the cells that they cover, and the links that they cut.

use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::layout::Layout;
use super::passage::{Passage, Surface};
use super::ties::Perturbations;
use super::{Cells, periodic, voxel};
use crate::error::{Result, require};
use crate::mesh::Shape;

/// A surface within this much of a cell from a face of the grid counts as lying on it.
pub(super) const ON_FACE: f64 = 0.01;

/// Two parts that are closer than this much of a link touch.
const TOUCHING: f64 = 1e-3;

/// The wall of a face that was aligned may lie a little beyond the end of its link.
const FARTHEST_CUT: f32 = 1.1;

/// Which side of an obstacle's surface is fluid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wetted {
    /// The shapes are solid.
    #[default]
    Outside,
    /// The shapes hold the fluid, as a pipe does, and all else is solid.
    Inside,
    /// The shapes are sheets without thickness, and need not be closed.
    Both,
}

/// Shapes in lattice units that the fluid meets as one body. A two-dimensional lattice cuts them at
/// z = 0. A part blocks the flow however thin it is, wherever it lies between two cells' centres.
/// A cell whose centre lies on a mesh is solid.
#[derive(Clone, Debug)]
#[must_use]
pub struct Obstacle {
    shapes: Vec<Shape>,
    wetted: Wetted,
    staircase: bool,
    periodic: [bool; 3],
}

impl Obstacle {
    /// The union of some shapes.
    pub fn new(shapes: impl IntoIterator<Item = Shape>) -> Self {
        let shapes = shapes.into_iter().collect();
        Self { shapes, wetted: Wetted::Outside, staircase: false, periodic: [false; 3] }
    }

    /// Sets where the fluid is.
    pub fn wetted(self, wetted: Wetted) -> Self {
        Self { wetted, ..self }
    }

    /// Whether to put the wall halfway along every link that it cuts, which is of first order.
    pub fn staircase(self, staircase: bool) -> Self {
        Self { staircase, ..self }
    }

    /// Sets the axes along which it repeats with the grid's size, so that what leaves through one
    /// periodic face comes back through the other. That part has the boundary's values and the
    /// lever arm of the place that it came from.
    pub fn periodic(self, periodic: [bool; 3]) -> Self {
        Self { periodic, ..self }
    }

    /// Its shapes, or their periodic images on a grid.
    pub(super) fn images(&self, layout: &Layout) -> Result<Vec<Shape>> {
        let repeats =
            |k: usize| (self.periodic[k] && k < layout.dimensions()).then_some(layout.size[k]);
        periodic::images(&self.shapes, [0, 1, 2].map(repeats))
    }
}

/// The place where a link from a cell first meets a surface.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub cell: UVec3,
    pub step: [i8; 3],
    /// The share of the link that lies before the surface.
    pub fraction: f32,
    /// Toward the cell's side.
    pub normal: Vec3,
    /// How much of the cell's section the surface covers: less than all if the link grazes an edge.
    pub share: f32,
    /// Whether it meets the surface from the solid's side.
    pub is_from_behind: bool,
    /// Set once all obstacles are known.
    pub boundary: u32,
}

impl Cut {
    /// Sorts like the cells in memory.
    pub fn key(cell: UVec3) -> [u32; 3] {
        [cell.z, cell.y, cell.x]
    }

    /// Sorts cuts, and keeps the nearest on each link. At an edge, that is the face which the link
    /// meets most squarely.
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

/// An obstacle on one grid. Links wrap around every axis, since the faces are not yet known.
pub(super) struct Solid {
    pub cells: Cells,
    pub cuts: Vec<Cut>,
    /// Along each axis, the first cell of a period of the grid that holds it whole, if one does.
    pub period: [Option<i32>; 3],
}

impl Solid {
    pub fn new(obstacle: &Obstacle, layout: &Layout) -> Result<Self> {
        let (size, dimensions) = (layout.size, layout.dimensions());
        require!(!obstacle.shapes.is_empty(), "an obstacle needs a shape");
        let surface = |shape| {
            if obstacle.wetted != Wetted::Both {
                voxel::require_closed(shape)?;
            }
            let mut surface = Surface::new(shape, size, dimensions)?;
            // Parts that hold the fluid together must stay joined, and round ones are not aligned.
            if obstacle.wetted != Wetted::Inside || obstacle.shapes.len() == 1 {
                surface.align(dimensions);
            }
            Ok(surface)
        };
        let shapes = obstacle.images(layout)?;
        let surfaces = shapes.par_iter().map(surface).collect::<Result<Vec<_>>>()?;
        let inside = || Cells::union(&surfaces.par_iter().map(voxel::fill).collect::<Vec<_>>());
        let mut cells = match obstacle.wetted {
            Wetted::Outside => inside(),
            Wetted::Inside => Cells::block(&[0; 3], &size)?.without(&inside()),
            Wetted::Both => Cells::default(),
        };

        let (mut cuts, mut on_surface) = (Vec::new(), Vec::new());
        let is_fluid = |cells: &Cells, cut: &Cut| !cells.contains(cut.cell.as_usizevec3().into());
        for along in directions(layout) {
            let mut passages: Vec<Passage> =
                surfaces.par_iter().flat_map_iter(|surface| surface.passages(along)).collect();
            if obstacle.wetted == Wetted::Inside {
                keep_outermost(&mut passages);
            }
            let centres = passages.par_iter().filter(|passage| passage.is_on_centre);
            let centres = centres.map(|p| (p.origin + p.at.round() as i32 * along).as_usizevec3());
            on_surface.par_extend(
                centres.filter(|cell| cell.cmplt(size.into()).all()).map(<[_; 3]>::from),
            );
            let both_ends = passages
                .par_iter()
                .filter_map(|p| cut_link(p, along, obstacle.wetted, layout))
                .flatten_iter();
            cuts.par_extend(both_ends.filter(|cut| is_fluid(&cells, cut)));
        }
        if !on_surface.is_empty() {
            cells = Cells::union([&cells, &Cells::list(on_surface)?]);
            cuts.retain(|cut| is_fluid(&cells, cut));
        }
        Cut::keep_nearest(&mut cuts);
        for cut in cuts.iter_mut().filter(|_| obstacle.staircase) {
            (cut.fraction, cut.normal) = (0.5, -Vec3::from(cut.step.map(f32::from)).normalize());
        }
        Ok(Self { cells, cuts, period: periodic::period(&obstacle.shapes, size) })
    }
}

/// One of each pair of directions, with their shadows on the faces, along which a face passes
/// populations on.
fn directions(layout: &Layout) -> Vec<IVec3> {
    let shadows = |c: &[i32; 3]| {
        [[1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 0]].map(|kept| [0, 1, 2].map(|k| c[k] * kept[k]))
    };
    let mut all: Vec<[i32; 3]> = layout.descriptor.velocities().iter().flat_map(shadows).collect();
    all.retain(|&c| c > [0; 3]);
    all.sort_unstable();
    all.dedup();
    all.into_iter().map(IVec3::from).collect()
}

/// Drops the surfaces that lie inside the union of the parts, where they would dam the fluid.
fn keep_outermost(passages: &mut Vec<Passage>) {
    let at = |p: &Passage| p.at - if p.entering { TOUCHING } else { 0.0 };
    passages.par_sort_by(|a, b| {
        a.origin.to_array().cmp(&b.origin.to_array()).then(at(a).total_cmp(&at(b)))
    });
    passages.par_chunk_by_mut(|a, b| a.origin == b.origin).for_each(|line| {
        let is_tied = line.iter().any(|passage| passage.perturbations != Perturbations::ALL);
        let tried = Perturbations::each().filter(|_| is_tied);
        for these in tried.chain((!is_tied).then_some(Perturbations::ALL)) {
            let mut depth = 0;
            for passage in line.iter_mut().filter(|passage| passage.perturbations.meets(these)) {
                let before = depth;
                depth += if passage.entering { 1 } else { -1 };
                if before != 0 && depth != 0 {
                    passage.perturbations = passage.perturbations & !these;
                }
            }
        }
    });
    passages.retain(|passage| passage.perturbations != Perturbations::NONE);
}

/// The cut as each end of its link sees it, unless it lies outside the grid.
fn cut_link(passage: &Passage, along: IVec3, wetted: Wetted, layout: &Layout) -> Option<[Cut; 2]> {
    let size = IVec3::from(layout.size.map(|n| n as i32));
    let at = passage.at + f64::from(passage.offset);
    let point = passage.origin.as_dvec3() + at * along.as_dvec3() + 0.5;
    for k in 0..layout.dimensions() {
        let depth = point[k].min(f64::from(size[k]) - point[k]);
        // The flat end of a pipe that is as long as a periodic grid must not close it.
        if depth < -ON_FACE || (depth < ON_FACE && passage.normal[k].abs() > 0.999) {
            return None;
        }
    }
    let flat = if layout.dimensions() == 2 { Vec3::ONE - Vec3::Z } else { Vec3::ONE };
    let facing =
        (passage.normal * flat).normalize_or_zero() * if passage.entering { 1.0 } else { -1.0 };
    let before = passage.origin + passage.after * along;
    let fraction = (at - f64::from(passage.after)) as f32;
    let cut = |cell: IVec3, step: IVec3, fraction: f32, normal| Cut {
        cell: cell.rem_euclid(size).as_uvec3(),
        step: step.as_i8vec3().into(),
        fraction: fraction.clamp(0.0, FARTHEST_CUT),
        normal,
        share: passage.share,
        is_from_behind: match wetted {
            Wetted::Outside => passage.entering != (step == along),
            Wetted::Inside => passage.entering == (step == along),
            Wetted::Both => false,
        },
        boundary: 0,
    };
    Some([
        cut(before, along, fraction, facing),
        cut(before + along, -along, 1.0 - fraction, -facing),
    ])
}
