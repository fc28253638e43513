//! A scene's parts on the host, in double precision, for the tests of overlap and containment.

use std::sync::OnceLock;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::body::Body;
use super::host_bvh::{Corners, HostBvh, corners_around};
use crate::mesh::{Bounds, Mesh};

/// This direction is no axis or diagonal, so a ray along it is unlikely to hit an edge.
const PROBE_DIRECTION: DVec3 =
    DVec3::new(0.801_783_725_737_273, 0.537_194_096_243_973, 0.261_869_336_513_937);

/// A part in its body's frame, which all placements share.
pub(super) struct PartMesh<'a> {
    pub body: &'a Body,
    /// The index of the body in the scene, and of the part in the body.
    pub body_number: usize,
    pub number: usize,
    pub mesh: &'a Mesh,
    pub bounds: Bounds,
    pub closed: bool,
    pub volume: f64,
    /// Whether it names a material, and so may change the medium that a photon is in.
    pub has_material: bool,
    tree: OnceLock<HostBvh>,
}

impl<'a> PartMesh<'a> {
    pub fn all(bodies: &'a [Body]) -> Vec<Vec<Self>> {
        let of = |(body_number, body): (usize, &'a Body)| {
            let parts = body.parts.par_iter().enumerate().map(|(number, part)| Self {
                body,
                body_number,
                number,
                mesh: &part.mesh,
                bounds: part.mesh.bounds(),
                closed: part.mesh.holes().is_empty(),
                volume: part.mesh.volume().abs(),
                has_material: part.inside.is_some() || part.outside.is_some(),
                tree: OnceLock::new(),
            });
            parts.collect()
        };
        bodies.par_iter().enumerate().map(of).collect()
    }

    pub fn tree(&self) -> &HostBvh {
        let boxes =
            || (0..self.mesh.triangles().len()).map(|t| corners_around(self.mesh.corners(t)));
        self.tree.get_or_init(|| HostBvh::new(boxes()))
    }
}

/// A part of one placement of a body.
pub(super) struct PlacedPart<'a> {
    pub part: &'a PartMesh<'a>,
    pub placement: usize,
    pub place: DAffine3,
}

impl PlacedPart<'_> {
    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.part.mesh.corners(triangle).map(|corner| self.place.transform_point3(corner))
    }

    /// Its bounding box in another frame.
    pub fn bounds_in(&self, frame: DAffine3) -> Corners {
        corners_around(
            self.part.bounds.corners().map(|corner| (frame * self.place).transform_point3(corner)),
        )
    }

    /// The distances at which the probe ray from a point crosses it, and whether the ray enters
    /// there.
    pub fn crossings(&self, from: DVec3) -> Vec<(f64, bool)> {
        let inverse = self.place.inverse();
        let (from, way) =
            (inverse.transform_point3(from), inverse.transform_vector3(PROBE_DIRECTION));
        let cross = |triangle: usize| {
            let [a, b, c] = self.part.mesh.corners(triangle).map(|corner| corner - from);
            let sides = [(a, b), (b, c), (c, a)].map(|(p, q)| p.cross(q - p).dot(way) > 0.0);
            let normal = (b - a).cross(c - a);
            let distance = normal.dot(a) / normal.dot(way);
            (sides == [sides[0]; 3] && distance > 0.0 && distance.is_finite())
                .then_some((distance, !sides[0]))
        };
        self.part.tree().along(from, way).into_iter().filter_map(cross).collect()
    }

    /// Names it in messages.
    pub fn name(&self) -> String {
        let PartMesh { body, number, .. } = self.part;
        let prefix =
            if body.parts.len() > 1 { format!("part {number} of ") } else { String::new() };
        let placement = body
            .placements
            .as_ref()
            .map_or(String::new(), |_| format!(" (placement {})", self.placement));
        format!("{prefix}body `{}`{placement}", body.name)
    }
}

/// The winding number of a ray's origin: how many more times the ray leaves than enters.
pub(super) fn winding_number(crossings: &[(f64, bool)]) -> i32 {
    crossings.iter().map(|crossing| if crossing.1 { -1 } else { 1 }).sum()
}

/// The parts of all solids, in order.
pub(super) struct PlacedParts<'a> {
    pub items: Vec<PlacedPart<'a>>,
    pub tree: HostBvh,
}

impl<'a> PlacedParts<'a> {
    pub fn new(bodies: &'a [Body], part_meshes: &'a [Vec<PartMesh<'a>>]) -> Self {
        let mut items = Vec::new();
        for (body, part_meshes) in bodies.iter().zip(part_meshes) {
            for (placement, place) in body.places().iter().enumerate() {
                items.extend(part_meshes.iter().map(|part| PlacedPart {
                    part,
                    placement,
                    place: place.0,
                }));
            }
        }
        Self {
            tree: HostBvh::new(items.iter().map(|item| item.bounds_in(DAffine3::IDENTITY))),
            items,
        }
    }

    /// The parts whose bounding boxes the probe ray from a point hits.
    pub fn along_probe(&self, from: DVec3) -> Vec<usize> {
        self.tree.along(from, PROBE_DIRECTION)
    }
}
