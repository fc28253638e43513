//! The sharp convex edges of obstacles, from which a boundary layer separates.
//!
//! They are found from the places and the normals at which links meet a surface, so every kind of
//! shape has them alike, and a detail that is far finer than a cell has none.

use glam::DVec3;
use rayon::prelude::*;

use super::link_crossings::LinkCrossing;
use super::{CellContent, CellMap};
use crate::mesh::KdTree;

/// Two normals belong to one face if the cosine between them is above this, which is that of 20°.
pub const SAME_FACE: f64 = 0.94;
/// Each crossing beside an edge has one on the other face within this many cells. A rounded edge
/// therefore counts as sharp if its radius is below about four cells.
const NEIGHBOURHOOD: f64 = 1.5;
/// Crossings may lie this many cells off their face, since a face may have been aligned with the
/// grid.
const TOLERANCE: f64 = 0.06;

/// At a rim, the centroid of the crossings within the radius lies at least the offset aside. That
/// of a half disc lies 0.42 of its radius aside.
const RIM_RADIUS: f64 = 2.0;
const RIM_OFFSET: f64 = 0.5;

/// No element is affected by a crossing that lies farther than this beyond a periodic face.
const PERIODIC_MARGIN: f64 = 8.0;

/// A point of a surface with its normal.
#[derive(Clone, Copy)]
struct SurfacePoint {
    at: DVec3,
    normal: DVec3,
}

/// A point of an edge, as one of its two faces has it.
#[derive(Clone, Copy)]
pub struct EdgePoint {
    pub at: DVec3,
    normal: DVec3,
    /// The unit vector that leads away from the edge, along that face.
    pub away: DVec3,
    /// The cosine of the angle by which the surface turns there, which is −1 at a sheet's rim.
    pub cosine: f64,
}

pub struct SharpEdges {
    points: Vec<EdgePoint>,
    tree: KdTree,
}

impl SharpEdges {
    /// The edges of the obstacles that have a wall model.
    pub fn new(map: &CellMap) -> Self {
        let is_wetted = |cut: &&LinkCrossing| {
            map.patches[cut.boundary as usize].topology.has_wall_model
                && !cut.is_from_behind
                && matches!(map.find(cut.cell.as_ivec3()), CellContent::Fluid(_))
        };
        let surface = map.cuts.par_iter().filter(is_wetted).map(|cut| SurfacePoint {
            at: map.grid.centre(cut.cell.as_ivec3())
                + f64::from(cut.fraction) * DVec3::from(cut.step.map(f64::from)),
            normal: cut.normal.as_dvec3(),
        });
        let mut surface: Vec<SurfacePoint> = surface.collect();
        // A body goes on beyond a periodic face, and so do its edges.
        for axis in (0..map.grid.dimensions).filter(|&k| map.periodic[k]) {
            let side = map.grid.cells[axis] as f64;
            let images = surface.iter().flat_map(|own| {
                [-side, side]
                    .map(|shift| SurfacePoint { at: own.at + shift * DVec3::AXES[axis], ..*own })
            });
            let near = images
                .filter(|own| (-PERIODIC_MARGIN..side + PERIODIC_MARGIN).contains(&own.at[axis]));
            surface.extend(Vec::from_iter(near));
        }
        let tree = KdTree::new(surface.iter().map(|own| own.at).zip(0..).collect());
        let nearest_edge = |own: &SurfacePoint| {
            let within = |radius| tree.near([own.at; 2], radius).map(|(n, _)| surface[n as usize]);
            let mut is_thin = false;
            let others = within(NEIGHBOURHOOD).inspect(|other| is_thin |= own.is_opposite(*other));
            let edges = others.filter_map(|other| own.edge_toward(other));
            let edge = edges.min_by(|a, b| a.at.distance(own.at).total_cmp(&b.at.distance(own.at)));
            edge.or_else(|| is_thin.then(|| own.rim(&Vec::from_iter(within(RIM_RADIUS)), map))?)
        };
        let points: Vec<EdgePoint> = surface.par_iter().filter_map(nearest_edge).collect();
        Self { tree: KdTree::new(points.iter().map(|own| own.at).zip(0..).collect()), points }
    }

    /// The nearest points of up to two edges of the face that has this point and this normal.
    pub fn near(&self, at: DVec3, normal: DVec3, radius: f64) -> [Option<EdgePoint>; 2] {
        let nearest = |is_wanted: &dyn Fn(&EdgePoint) -> bool| {
            let near =
                self.tree.near([at; 2], radius).map(|(n, way)| (self.points[n as usize], way));
            let on_face =
                near.filter(|(own, _)| own.normal.dot(normal) > SAME_FACE && is_wanted(own));
            on_face.min_by(|a, b| a.1.total_cmp(&b.1)).map(|own| own.0)
        };
        let first = nearest(&|_| true);
        [first, first.and_then(|first| nearest(&|own| own.away.dot(first.away) < 0.7))]
    }
}

impl SurfacePoint {
    /// Where its tangent plane meets that of another point, if the two make a convex edge nearby.
    fn edge_toward(self, other: Self) -> Option<EdgePoint> {
        let (way, cosine) = (other.at - self.at, self.normal.dot(other.normal));
        let [below_own, below_other] = [-way.dot(self.normal), way.dot(other.normal)];
        let is_convex =
            below_own.min(below_other) > -TOLERANCE && below_own + below_other > TOLERANCE;
        let tilt = other.normal - cosine * self.normal;
        let (away, distance) = (-tilt.try_normalize()?, below_other / tilt.length());
        (cosine < SAME_FACE && is_convex && distance.abs() < NEIGHBOURHOOD).then(|| EdgePoint {
            at: self.at - distance * away,
            normal: self.normal,
            away,
            cosine,
        })
    }

    /// Whether another point lies on the far side of a thin part.
    fn is_opposite(self, other: Self) -> bool {
        self.normal.dot(other.normal) < -SAME_FACE
            && (other.at - self.at).dot(self.normal) < TOLERANCE
    }

    /// The free rim of a sheet or of a thin plate, if the point lies on it. No link need meet the
    /// rim itself, so it is found as the place where the neighbours all lie to one side.
    fn rim(self, neighbours: &[Self], map: &CellMap) -> Option<EdgePoint> {
        let ways = neighbours.iter().map(|other| (other.at - self.at).reject_from(self.normal));
        let offset = ways.clone().sum::<DVec3>() / neighbours.len() as f64;
        let away = offset.try_normalize().filter(|_| offset.length() > RIM_OFFSET)?;
        let at = self.at + ways.map(|way| way.dot(away)).fold(0.0, f64::min) * away;
        let (beyond, size) = (at - NEIGHBOURHOOD * away, map.grid.as_ivec3().as_dvec3());
        let is_free =
            neighbours.iter().all(|other| self.normal.dot(other.normal).abs() > SAME_FACE)
                && (0..map.grid.dimensions)
                    .all(|k| (-PERIODIC_MARGIN..size[k] + PERIODIC_MARGIN).contains(&beyond[k]))
                && matches!(map.find(beyond.floor().as_ivec3()), CellContent::Fluid(_));
        is_free.then_some(EdgePoint { at, normal: self.normal, away, cosine: -1.0 })
    }
}
