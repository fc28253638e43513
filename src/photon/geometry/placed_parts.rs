//! A scene's parts on the host, in double precision, for the tests of overlap and containment.

use std::borrow::Cow;
use std::ops::Range;

use glam::{DAffine3, DVec2, DVec3};
use rayon::prelude::*;

use super::body::{Body, Part, PartForm};
use super::frame::{Frame, MIN_TRANSFORM_EXTENT};
use super::host_bvh::{Corners, HostBvh, corners_around};
use super::host_mesh::HostMesh;
use super::primitives::{LabelGrid, ROUNDING, SurfacePoint, largest};
use super::shape_tree::{Leaf, ShapeTree};
use super::solid::Solid;
use crate::error::Result;
use crate::mesh::{Bounds, Form, SEGMENTS, Transform};

/// A point of a patch that is on none of its lines of symmetry.
pub(super) const OFF_CENTER: DVec2 = DVec2::new(0.487_1, 0.521_3);

/// A part in its body's frame, which all placements share.
pub(super) struct HostPart<'a> {
    pub body: &'a Body,
    pub given: &'a Part,
    /// The index of the body in the scene, and of the part in the body.
    pub body_number: usize,
    pub number: usize,
    pub shape: ShapeTree<'a>,
    /// The triangles of a box or a convex polyhedron, or the facets of an open profile.
    facets: Option<HostMesh<'a>>,
    pub bounds: Bounds,
    pub closed: bool,
    /// Whether some faces of its primitives may be none of its own.
    pub hides_faces: bool,
    /// That of a mesh or a box.
    pub volume: f64,
}

impl<'a> HostPart<'a> {
    pub fn all(bodies: &'a [Body], frame: &Frame) -> Result<Vec<Vec<Self>>> {
        let of = |(body_number, body): (usize, &'a Body)| {
            let numbers = (0..body.parts.len()).into_par_iter();
            let parts = numbers.map(|number| Self::new(body, body_number, number, frame));
            parts.collect::<Result<Vec<_>>>()
        };
        bodies.par_iter().enumerate().map(of).collect()
    }

    fn new(body: &'a Body, body_number: usize, number: usize, frame: &Frame) -> Result<Self> {
        let given = &body.parts[number];
        let (closed, facets) = match &given.form {
            PartForm::Mesh(mesh) => (mesh.holes().is_empty(), None),
            PartForm::Exact(shape)
                if matches!(shape.form, Form::Cuboid(_) | Form::Polyhedron(_))
                    || !shape.is_closed() =>
            {
                (shape.is_closed(), Some(HostMesh::new(Cow::Owned(shape.to_mesh(SEGMENTS)?))))
            }
            PartForm::Exact(_) | PartForm::Voxels(..) => (true, None),
        };
        let (shape, bounds) = (ShapeTree::new(given)?, given.bounds(&Transform::IDENTITY));
        let own = &frame.bodies[body_number];
        let magnitude = largest(&bounds.relative_to(own.origin)).length() + own.transform_extent;
        let hides_faces = match &shape {
            ShapeTree::Leaf(Leaf::Mesh(mesh)) => {
                closed && mesh.has_joined_shells(4.0 * ROUNDING * magnitude)
            }
            ShapeTree::Leaf(Leaf::Exact(_)) => matches!(given.form, PartForm::Voxels(..)),
            ShapeTree::Boolean(..) => true,
        };
        let mut part = Self {
            body,
            given,
            body_number,
            number,
            shape,
            facets,
            bounds,
            closed,
            hides_faces,
            volume: 0.0,
        };
        part.volume = part.triangles().map_or(0.0, |own| own.mesh.volume().abs());
        Ok(part)
    }

    /// Its own triangles, or those that stand in for a box or an open profile.
    pub fn triangles(&self) -> Option<&HostMesh<'a>> {
        self.mesh().or(self.facets.as_ref())
    }

    /// Its mesh, if it is a plain one.
    pub fn mesh(&self) -> Option<&HostMesh<'a>> {
        if let ShapeTree::Leaf(Leaf::Mesh(mesh)) = &self.shape { Some(mesh) } else { None }
    }

    pub fn grid(&self) -> Option<&'a LabelGrid> {
        if let PartForm::Voxels(grid, _) = &self.given.form { Some(grid) } else { None }
    }

    /// Whether it names a material, and so may change the medium that a photon is in.
    pub fn has_material(&self) -> bool {
        !self.given.fillings().is_empty() || self.given.outside.is_some()
    }
}

/// A part of one placement of a body.
pub(super) struct PlacedPart<'a> {
    pub part: &'a HostPart<'a>,
    pub placement: usize,
    pub solid: usize,
    /// The part that it is declared to lie in.
    pub mother: Option<usize>,
    pub place: DAffine3,
    pub bounds: Bounds,
    into_body: DAffine3,
}

impl PlacedPart<'_> {
    /// A box around it in another part's frame.
    pub fn bounds_in(&self, other: &Self) -> Corners {
        let map = other.into_body * self.place;
        corners_around(self.part.bounds.corners().map(|corner| map.transform_point3(corner)))
    }

    pub fn in_body(&self, point: DVec3) -> DVec3 {
        self.into_body.transform_point3(point)
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.part.shape.contains(self.in_body(point))
    }

    pub fn signed_distance(&self, point: DVec3) -> f64 {
        self.part.shape.signed_distance(self.in_body(point))
    }

    pub fn on_patch(&self, leaf: &Leaf<'_>, patch: usize, at: DVec2) -> SurfacePoint {
        let [point, normal] = leaf.on_patch(patch, at);
        [self.place.transform_point3(point), self.place.transform_vector3(normal)]
    }

    /// Where a ray crosses its triangles, and whether it enters there.
    pub fn crossings(&self, from: DVec3, way: DVec3) -> Vec<(f64, bool)> {
        let way = self.into_body.transform_vector3(way);
        self.part.triangles().map_or(Vec::new(), |own| own.crossings(self.in_body(from), way))
    }

    /// At most the error bound that the kernels give its surface at a point.
    pub fn least_error(&self, frame: &Frame, [point, normal]: SurfacePoint) -> f64 {
        let floor = DVec3::from(self.part.bounds.size()).max_element() * MIN_TRANSFORM_EXTENT;
        ROUNDING * (normal.abs().dot((point - frame.origin).abs()) + floor)
    }

    /// At least the error bound that the kernels give a flat face of an exact shape near some points.
    pub fn greatest_error(&self, frame: &Frame, points: &[DVec3], normal: DVec3) -> f64 {
        // A box is placed by its corners alone, and any other shape by its position too.
        let position = match &self.part.given.form {
            PartForm::Exact(shape) if !matches!(shape.form, Form::Cuboid(_)) => {
                (self.place.transform_point3(shape.transform.0.translation) - frame.origin).abs()
            }
            _ => DVec3::ZERO,
        };
        let at = |&point: &DVec3| self.least_error(frame, [point, normal]);
        points.iter().map(at).fold(0.0, f64::max) + ROUNDING * normal.abs().dot(position)
    }

    /// The point at this depth on the inner or the outer side of a primitive's surface. There is
    /// none if the part hides that face. An open part has only its back.
    pub fn beside(&self, [point, normal]: SurfacePoint, depth: f64, inner: bool) -> Option<DVec3> {
        let [behind, ahead] = [-depth, depth].map(|height| point + height * normal);
        if !self.part.closed {
            return (normal != DVec3::ZERO).then_some(behind);
        }
        let holds = self.contains(behind);
        (holds != self.contains(ahead)).then_some(if holds == inner { behind } else { ahead })
    }

    /// A point just within its surface, if one is found.
    pub fn inner_point(&self, frame: &Frame) -> Option<DVec3> {
        let of_leaf = |leaf: &Leaf<'_>| {
            (0..leaf.patches()).find_map(|patch| {
                let on_surface = self.on_patch(leaf, patch, OFF_CENTER);
                self.beside(on_surface, 8.0 * self.least_error(frame, on_surface), true)
            })
        };
        self.part.shape.leaves().into_iter().find_map(of_leaf)
    }

    /// Names it in messages.
    pub fn name(&self) -> String {
        let HostPart { body, number, .. } = self.part;
        let prefix =
            if body.parts.len() > 1 { format!("part {number} of ") } else { String::new() };
        let placement = (body.placements.as_ref())
            .filter(|all| all.len() > 1 || body.mothers.is_none())
            .map_or(String::new(), |_| format!(" (placement {})", self.placement));
        format!("{prefix}body `{}`{placement}", body.name)
    }
}

/// The parts of all solids, in order.
pub(super) struct PlacedParts<'a> {
    pub items: Vec<PlacedPart<'a>>,
    /// The first of each body.
    first_items: Vec<usize>,
    pub tree: HostBvh,
    pub frame: &'a Frame,
}

impl<'a> PlacedParts<'a> {
    pub fn new(parts: &'a [Vec<HostPart<'a>>], frame: &'a Frame) -> Self {
        let (mut items, mut first_items, mut solid) = (Vec::new(), Vec::new(), 0);
        for (parts, own) in parts.iter().zip(&frame.bodies) {
            first_items.push(items.len());
            for (placement, Transform(place)) in parts[0].body.places().iter().enumerate() {
                let mother = parts[0].body.mothers.as_ref().and_then(|all| all[placement]);
                items.extend(parts.iter().zip(&own.boxes).map(|(part, boxes)| PlacedPart {
                    part,
                    placement,
                    solid,
                    mother: mother.map(|own| first_items[own.body] + own.placement),
                    place: *place,
                    bounds: boxes[placement],
                    into_body: place.inverse(),
                }));
                solid += 1;
            }
        }
        let boxes = items.iter().map(|item| [item.bounds.min, item.bounds.max].map(DVec3::from));
        Self { tree: HostBvh::new(boxes), items, first_items, frame }
    }

    /// The parts of a solid, if there is such a one.
    pub fn parts_of(&self, solid: Solid) -> Option<Range<usize>> {
        let first = *self.first_items.get(solid.body)?;
        let body = self.items[first].part.body;
        let start = (solid.placement < body.places().len())
            .then(|| first + solid.placement * body.parts.len())?;
        Some(start..start + body.parts.len())
    }

    /// A part's declared mother, her mother, and so on.
    pub fn ancestors(&self, item: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.items[item].mother, |&own| self.items[own].mother)
    }
}
