//! The primitives that parts are made of: triangles, exact shapes and label grids.

mod cuboid;
mod cylinder;
mod exact;
mod labels;
mod polyhedron;
mod revolved;
mod smooth_normals;
mod sphere;
mod torus;
mod triangles;

pub(super) use exact::{ExactPrimitive, Kind, SurfacePoint};
pub(super) use labels::{LabelGrid, MAX_LABELS};
pub(in crate::photon) use triangles::ROUNDING;
pub(super) use triangles::{
    MeshGroup, MeshMember, TriangleInfo, TriangleRecord, largest, require_resolved,
};

use crate::mesh::{Form, Shape};

/// The registry of exact primitives. The kernels know each by its position here, counted from 1.
pub(super) const KINDS: [&Kind; 7] = [
    &sphere::KIND,
    &cuboid::KIND,
    &cylinder::KIND,
    &revolved::KIND,
    &labels::KIND,
    &polyhedron::KIND,
    &torus::KIND,
];

pub(super) fn tag_of(kind: &Kind) -> i32 {
    KINDS.iter().position(|own| own.name == kind.name).map_or(0, |index| index as i32 + 1)
}

pub(super) fn labels_tag() -> i32 {
    tag_of(&labels::KIND)
}

/// The primitive for a shape, unless that is a mesh or a boolean.
pub(super) fn exact_primitive(shape: &Shape) -> Option<ExactPrimitive> {
    let transform = shape.transform.0;
    match &shape.form {
        Form::Sphere => Some(sphere::primitive(transform)),
        Form::Cuboid(bounds) => Some(cuboid::primitive(bounds, transform)),
        Form::Cylinder => Some(cylinder::primitive(transform)),
        Form::Revolved(profile) => Some(match profile.torus {
            Some(radii) => torus::primitive(radii, transform),
            None => revolved::primitive(profile, transform),
        }),
        Form::Polyhedron(mesh) => polyhedron::primitive(mesh, transform),
        Form::Mesh(_) | Form::Boolean(..) => None,
    }
}
