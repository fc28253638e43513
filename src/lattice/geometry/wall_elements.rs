//! The elements of the walls that have a wall model. An element is the part of one face that the
//! links of one cell meet, so a cell in a corner or in a gap has several.

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::link_crossings::LinkCrossing;
use super::sharp_edges::{EdgePoint, SAME_FACE, SharpEdges};
use super::{CellMap, Classification, CutLink, GHOST_DEPTH, LinkFinder};
use crate::lattice::model::WallModel;

/// An element knows of the sharp edges within this many cells.
pub const EDGE_REACH: f64 = 2.0;
/// A sample that has to be taken in the wall's own cell counts as at least this far from the wall.
const LEAST_HEIGHT: f64 = 0.25;

pub struct WallElement {
    pub cell: IVec3,
    pub patch: usize,
    /// The unit normal, toward the fluid.
    pub normal: DVec3,
    /// The distance of the cell's centre from the wall.
    pub distance: f64,
    /// The step to the cell whose flow the model is given, and that cell's distance from the wall.
    pub to_sample: IVec3,
    pub height: f64,
    /// There are at most two.
    pub edges: Vec<NearbyEdge>,
}

/// A sharp convex edge of an element's face.
pub struct NearbyEdge {
    /// The way along the face that leads away from the edge.
    pub away: DVec3,
    /// How far the cell's centre lies along that way. It is negative beyond the edge.
    pub distance: f64,
    /// The cosine of the angle by which the surface turns at the edge.
    pub cosine: f64,
}

/// The elements of one subdomain. It is empty if no wall has a model.
#[derive(Default)]
pub struct WallElements {
    /// In the order of memory.
    pub elements: Vec<WallElement>,
    /// The element of each link of the classification.
    of_links: Vec<Option<u32>>,
}

impl WallElements {
    /// The elements of each classified subdomain.
    pub fn of_all(finder: LinkFinder<'_>, classifications: &[Classification]) -> Vec<Self> {
        let edges = finder.map.has_wall_model().then(|| SharpEdges::new(finder.map));
        let of_one = |own| edges.as_ref().map(|edges| Self::new(finder, edges, own));
        classifications.iter().map(|own| of_one(own).unwrap_or_default()).collect()
    }

    fn new(finder: LinkFinder<'_>, edges: &SharpEdges, classification: &Classification) -> Self {
        let cells = classification.links.par_chunk_by(|a, b| a.cell == b.cell);
        let cells: Vec<Self> = cells.map(|links| Self::of_cell(finder, edges, links)).collect();
        let mut all = Self::default();
        for own in cells {
            let first = all.elements.len() as u32;
            all.of_links.extend(own.of_links.iter().map(|&n| Some(first + n?)));
            all.elements.extend(own.elements);
        }
        all
    }

    fn of_cell(finder: LinkFinder<'_>, edges: &SharpEdges, links: &[CutLink]) -> Self {
        let (mut own, map) = (Self::default(), finder.map);
        own.of_links = vec![None; links.len()];
        let normal = |n: usize| finder.wall_normal(&links[n]);
        let slope = |n: usize| finder.velocity(links[n].direction).as_dvec3().dot(normal(n));
        let weight = |n: usize| {
            finder.descriptor.weights()[links[n].direction as usize] * slope(n).max(1e-6)
        };
        let is_modelled = |&n: &usize| map.topology(&links[n].intersection).has_wall_model;
        let mut left: Vec<usize> = (0..links.len()).filter(is_modelled).collect();
        while let Some(&first) = left.iter().max_by(|&&a, &&b| weight(a).total_cmp(&weight(b))) {
            let (cell, patch) = (links[first].cell, links[first].intersection.boundary);
            let members: Vec<usize>;
            (members, left) = left.iter().partition(|&&n| {
                let is_alike = normal(n).dot(normal(first)) > SAME_FACE;
                n == first || (links[n].intersection.boundary == patch && is_alike)
            });
            members.iter().for_each(|&n| own.of_links[n] = Some(own.elements.len() as u32));
            let total: f64 = members.iter().map(|&n| weight(n)).sum();
            let mean = |value: &dyn Fn(usize) -> DVec3| {
                members.iter().map(|&n| weight(n) / total * value(n)).sum::<DVec3>()
            };
            let from_wall = mean(&|n| {
                links[n].intersection.fraction * finder.velocity(links[n].direction).as_dvec3()
            });
            let (normal, centre) = (mean(&normal).normalize_or_zero(), map.grid.centre(cell));
            let distance = from_wall.dot(normal).max(0.0);
            let to_sample = step_to_sample(map, cell, normal, distance);
            let height = (distance + to_sample.as_dvec3().dot(normal)).max(LEAST_HEIGHT);
            let edges =
                edges.near(centre - from_wall, normal, EDGE_REACH + 2.0).into_iter().flatten();
            let edges = edges.map(|EdgePoint { at, away, cosine, .. }| NearbyEdge {
                away,
                distance: (centre - at).dot(away),
                cosine,
            });
            let edges = edges.filter(|edge| edge.distance < EDGE_REACH).collect();
            own.elements.push(WallElement {
                cell,
                patch,
                normal,
                distance,
                to_sample,
                height,
                edges,
            });
        }
        own
    }

    /// The element of a link of the classification, if its wall has a model.
    pub fn of_link(&self, link: usize) -> Option<u32> {
        *self.of_links.get(link)?
    }

    /// The first element of a cell, and the one after its last.
    pub fn of_cell_at(&self, cell: [u32; 3]) -> [u32; 2] {
        let (wanted, key) = (LinkCrossing::key(cell.into()), |own: &WallElement| {
            LinkCrossing::key(own.cell.as_uvec3())
        });
        let first = self.elements.partition_point(|own| key(own) < wanted);
        let count = self.elements[first..].iter().take_while(|own| key(own) == wanted).count();
        [first, first + count].map(|n| n as u32)
    }
}

/// Follows the normal from cell to cell, so that no sample lies beyond another wall, however thin.
/// In a narrow gap the sample lies in the middle, and before a face of another kind it lies at that
/// face.
fn step_to_sample(map: &CellMap, cell: IVec3, normal: DVec3, distance: f64) -> IVec3 {
    let (mut path, mut at, mut wanted) = (Vec::new(), IVec3::ZERO, WallModel::SAMPLING_HEIGHT);
    let heights = (1..=(4.0 * wanted) as u32).map(|halves| f64::from(halves) / 2.0);
    'outward: for height in heights.filter(|&height| height > distance) {
        let next = ((height - distance) * normal).round().as_ivec3();
        for step in IVec3::AXES.map(|axis| axis * (next - at)) {
            if step != IVec3::ZERO
                && let Some(met) = map.intersection(map.grid.wrapped(cell + at), step)
            {
                if map.topology(&met).is_no_slip() {
                    wanted = height / 2.0;
                }
                break 'outward;
            }
            at += step;
        }
        // Between two of its steps, a level has no valid flow deep in its overlap.
        let sample = map.grid.wrapped(cell + at);
        let is_valid =
            map.level.owns(sample) || (map.level.is_overlap(sample) && !map.level.owns(cell));
        if at.abs().max_element() <= GHOST_DEPTH as i32 && is_valid {
            path.push((height, at));
        }
    }
    path.iter().rfind(|own| own.0 <= wanted).map_or(IVec3::ZERO, |own| own.1)
}
