//! A profile that is revolved about the z axis, such as a cone's. Each of its edges sweeps a band.

use glam::{BVec3, DAffine3, DVec2, DVec3};

use super::exact::{
    ExactPrimitive, ExactShape, Kind, SECTORS, SurfacePoint, band_normal, on_band, scale_of,
};
use crate::mesh::Profile;
use crate::photon::geometry::host_bvh::Corners;

pub(super) const KIND: Kind =
    Kind { name: "revolved", file: "photon/geometry/primitives/revolved.cl", slides: BVec3::FALSE };

/// The children of a node of the tree over the bands.
const BRANCHES: usize = 4;

type Band = [DVec2; 2];

/// The tree in depth-first order.
enum Record {
    Band(Band),
    /// The lowest and the highest corner of the bands below it, and the number of records there.
    Node([DVec2; 2], usize),
}

struct Revolved {
    bands: Vec<Band>,
    tree: Vec<Record>,
    is_closed: bool,
}

pub(super) fn primitive(profile: &Profile, transform: DAffine3) -> ExactPrimitive {
    let DVec3 { x, z, .. } = scale_of(transform);
    let scaled = |band: [[f64; 2]; 2]| band.map(|point| DVec2::from(point) * DVec2::new(x, z));
    let bands: Vec<Band> = profile.bands().map(scaled).collect();
    let shape = Revolved { tree: tree_over(&bands), bands, is_closed: profile.is_closed };
    ExactPrimitive::new(shape, transform, DVec3::new(x, x, z))
}

fn corners_of(bands: &[Band]) -> [DVec2; 2] {
    let points = bands.as_flattened().iter();
    points.fold([DVec2::MAX, DVec2::MIN], |[low, high], &own| [low.min(own), high.max(own)])
}

fn tree_over(bands: &[Band]) -> Vec<Record> {
    if bands.len() <= BRANCHES {
        return bands.iter().copied().map(Record::Band).collect();
    }
    let branch = |own: &[Band]| {
        let below = tree_over(own);
        [Record::Node(corners_of(own), below.len())].into_iter().chain(below)
    };
    bands.chunks(bands.len().div_ceil(BRANCHES).max(BRANCHES)).flat_map(branch).collect()
}

impl ExactShape for Revolved {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn bounds(&self) -> Corners {
        let [low, high] = corners_of(&self.bands);
        [DVec3::new(-high.x, -high.x, low.y), DVec3::new(high.x, high.x, high.y)]
    }

    /// A point is inside if an odd number of bands is farther from the axis at its height. Behind
    /// an open profile's nearest band counts as inside.
    fn signed_distance(&self, point: DVec3) -> f64 {
        let point = DVec2::new(point.truncate().length(), point.z);
        let is_level = |[a, b]: [DVec2; 2]| (a.y <= point.y) != (b.y <= point.y);
        let (mut nearest, mut is_odd, mut is_behind, mut next) = (f64::INFINITY, false, false, 0);
        while let Some(record) = self.tree.get(next) {
            next += 1;
            match *record {
                Record::Node([low, high], below) => {
                    let is_near = (low - point).max(point - high).max_element() < nearest;
                    next += if is_near || is_level([low, high]) { 0 } else { below };
                }
                Record::Band(band @ [from, to]) => {
                    let (edge, offset) = (to - from, point - from);
                    let behind = edge.perp().dot(offset) < 0.0;
                    is_odd ^= is_level(band) && behind == (edge.y < 0.0);
                    let share = (offset.dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
                    let distance = offset.distance(share * edge);
                    if distance < nearest {
                        (nearest, is_behind) = (distance, behind);
                    }
                }
            }
        }
        let is_inside = if self.is_closed { is_odd } else { is_behind };
        if is_inside { -nearest } else { nearest }
    }

    fn patches(&self) -> usize {
        self.bands.len() * SECTORS
    }

    fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        on_band(self.bands[patch / SECTORS], patch, at)
    }

    fn records(&self) -> Vec<[[f32; 4]; 2]> {
        let closed = f64::from(self.is_closed);
        let encode = |record: &Record| match *record {
            Record::Band(band) => [band, [band_normal(band), DVec2::new(closed, 0.0)]],
            Record::Node(corners, below) => {
                [corners, [DVec2::ZERO, DVec2::new(closed, below as f64)]]
            }
        };
        let vector = |[a, b]: [DVec2; 2]| [a.x, a.y, b.x, b.y].map(|value| value as f32);
        self.tree.iter().map(|record| encode(record).map(vector)).collect()
    }
}
