//! Solids that are defined analytically or by a mesh.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use super::{Bounds, Mesh, Transform};
use crate::error::{Result, require};

/// The geometry of a shape in its local coordinates.
#[derive(Clone, Debug)]
pub(crate) enum Form {
    /// The unit sphere about the origin.
    Sphere,
    /// The cylinder of radius 1 about the z axis, from z = −1 to 1.
    Cylinder,
    Mesh(Arc<Mesh>),
}

/// A solid placed in space. The flow solver uses spheres and cylinders exactly, and the photon
/// solver uses their triangulation.
#[derive(Clone, Debug)]
pub struct Shape {
    pub(crate) form: Form,
    pub(crate) transform: Transform,
}

impl Shape {
    /// An axis-aligned box.
    pub fn cuboid(min: [f64; 3], max: [f64; 3]) -> Result<Self> {
        require!(
            (0..3).all(|k| min[k] < max[k]),
            "a box's `min` must be below its `max` on each axis"
        );
        const FACES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let triangles = FACES.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        let corners = Bounds { min, max }.corners().map(Into::into);
        Mesh::new(&corners, triangles.as_flattened()).map(Self::from)
    }

    /// A solid sphere.
    pub fn sphere(center: [f64; 3], radius: f64) -> Result<Self> {
        Self::round(Form::Sphere, center.into(), radius, DMat3::IDENTITY * radius)
    }

    /// A disc in the plane z = 0, in which two-dimensional lattices lie.
    pub fn circle([x, y]: [f64; 2], radius: f64) -> Result<Self> {
        Self::round(Form::Cylinder, DVec3::new(x, y, 0.0), radius, DMat3::IDENTITY * radius)
    }

    /// A cylinder between the centres of its two flat ends.
    pub fn cylinder(from: [f64; 3], to: [f64; 3], radius: f64) -> Result<Self> {
        let half = (DVec3::from(to) - DVec3::from(from)) / 2.0;
        require!(half.length().is_normal(), "a cylinder's ends must be two different points");
        let across = half.normalize().any_orthonormal_vector();
        let axes = DMat3::from_cols(across * radius, half.normalize().cross(across) * radius, half);
        Self::round(Form::Cylinder, DVec3::from(from) + half, radius, axes)
    }

    fn round(form: Form, center: DVec3, radius: f64, axes: DMat3) -> Result<Self> {
        require!(radius > 0.0 && radius.is_normal(), "a radius must be positive, not {radius}");
        require!(center.is_finite(), "a centre must be finite");
        Ok(Self { form, transform: Transform(DAffine3::from_mat3_translation(axes, center)) })
    }

    /// The shape after a transform.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        Self { form: self.form.clone(), transform: self.transform.then(transform) }
    }

    /// Whether it is a sphere or a cylinder, and not made of triangles.
    pub fn is_round(&self) -> bool {
        !matches!(self.form, Form::Mesh(_))
    }

    /// The number of triangles, which is zero for a sphere or a cylinder.
    pub(crate) fn triangle_count(&self) -> usize {
        if let Form::Mesh(mesh) = &self.form { mesh.triangles.len() } else { 0 }
    }

    /// Whether the shape is watertight, and so has an inside. A mesh with holes is not.
    pub fn is_closed(&self) -> bool {
        !matches!(&self.form, Form::Mesh(mesh) if !mesh.holes().is_empty())
    }

    /// The axis-aligned bounding box.
    pub fn bounds(&self) -> Bounds {
        let DAffine3 { matrix3, translation } = self.transform.0;
        let bounds_by = |of_row: fn(DVec3) -> f64| {
            let half = DVec3::from([0, 1, 2].map(|k| of_row(matrix3.row(k))));
            Bounds::around([translation - half, translation + half])
        };
        match &self.form {
            Form::Sphere => bounds_by(DVec3::length),
            Form::Cylinder => bounds_by(|row| row.truncate().length() + row.z.abs()),
            Form::Mesh(mesh) => {
                Bounds::around(mesh.vertices.iter().map(|&v| self.transform.apply(v).into()))
            }
        }
    }

    /// Triangulates the shape. A sphere or a cylinder gets `segments` facets around its axis, with
    /// all vertices on the exact surface.
    pub fn to_mesh(&self, segments: usize) -> Result<Mesh> {
        let profile = match &self.form {
            Form::Mesh(mesh) => return Ok(mesh.transformed(&self.transform)),
            Form::Cylinder => vec![[0.0, 1.0], [1.0, 1.0], [1.0, -1.0], [0.0, -1.0]],
            Form::Sphere => {
                // `revolve` reports a count that is out of range.
                let bands = segments.clamp(4, 4096) / 2;
                let angles = (1..bands).map(|band| PI * band as f64 / bands as f64);
                let between = angles.map(|angle| [angle.sin(), angle.cos()]);
                [[0.0, 1.0]].into_iter().chain(between).chain([[0.0, -1.0]]).collect()
            }
        };
        Ok(Mesh::revolve(&profile, segments)?.transformed(&self.transform))
    }
}

/// Triangles that face the wrong way are flipped.
impl From<Mesh> for Shape {
    fn from(mut mesh: Mesh) -> Self {
        mesh.orient();
        Self { form: Form::Mesh(Arc::new(mesh)), transform: Transform::IDENTITY }
    }
}
