//! Solids that are defined analytically or by a mesh.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use super::{Bounds, Mesh, Profile, Transform};
use crate::error::{Result, invalid, require};
use crate::io::limits::{BOOLEAN_NESTING, BOOLEAN_PRIMITIVES};

/// The facets around a curved shape where a mesh is needed and nobody has given their number.
pub(crate) const SEGMENTS: usize = 128;

/// The geometry of a shape in its local coordinates.
#[derive(Clone, Debug)]
pub(crate) enum Form {
    /// The unit sphere about the origin.
    Sphere,
    /// The cylinder of radius 1 about the z axis, from z = −1 to 1.
    Cylinder,
    Cuboid(Bounds),
    Revolved(Arc<Profile>),
    Mesh(Arc<Mesh>),
    /// A closed mesh that has [`convex_planes`](Mesh::convex_planes).
    Polyhedron(Arc<Mesh>),
    /// Constructive solid geometry (CSG) on two or more closed operands.
    Boolean(Operation, Arc<[Shape]>),
}

/// A regularised boolean operation, whose result has no face without a solid behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Union,
    /// The first operand less all the others.
    Difference,
    Intersection,
}

/// A solid or a surface placed in space. Curved shapes are exact unless they are
/// [`faceted`](Self::faceted).
///
/// ```
/// use schlieren::mesh::Shape;
///
/// let rod = |radius| Shape::cylinder([0.0; 3], [0.0, 0.0, 5.0], radius);
/// let tube = Shape::difference([rod(1.0)?, rod(0.8)?])?;
/// assert_eq!(tube.bounds().size(), [2.0, 2.0, 5.0]);
/// # Ok::<(), schlieren::Error>(())
/// ```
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
        require!(min.iter().chain(&max).all(|c| c.is_finite()), "a box's corners must be finite");
        Ok(Self::at_origin(Form::Cuboid(Bounds { min, max })))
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

    /// A cone or a frustum with flat ends, which has `radius` at `from` and `end_radius` at `to`.
    /// One of the two may be zero.
    pub fn cone(from: [f64; 3], to: [f64; 3], radius: f64, end_radius: f64) -> Result<Self> {
        let axis = DVec3::from(to) - DVec3::from(from);
        let length = axis.length();
        require!(length.is_normal(), "a cone's ends must be two different points");
        require!(
            radius >= 0.0 && end_radius >= 0.0 && (radius + end_radius).is_normal(),
            "a cone's radii cannot be negative or both zero, and are {radius} and {end_radius}"
        );
        let (axis, across) = (axis / length, (axis / length).any_orthonormal_vector());
        let axes = DMat3::from_cols(across, axis.cross(across), axis);
        let mut profile = vec![[0.0, length], [end_radius, length], [radius, 0.0], [0.0, 0.0]];
        profile.dedup();
        let pose = Transform(DAffine3::from_mat3_translation(axes, from.into()));
        Ok(Self::revolved(&profile)?.transformed(&pose))
    }

    /// A surface of revolution, made by sweeping a profile of `[r, z]` points about the z axis.
    ///
    /// It is a solid if both ends are on the axis, or if the last point is the first. Any other
    /// profile is open, and faces outward if its points are listed from the top down.
    pub fn revolved(profile: &[[f64; 2]]) -> Result<Self> {
        Ok(Self::at_origin(Form::Revolved(Arc::new(Profile::new(profile)?))))
    }

    /// A ring torus about the z axis.
    pub(crate) fn torus(major: f64, minor: f64) -> Result<Self> {
        const EDGES: u32 = 256;
        let corner = |k: u32| {
            let (sine, cosine) =
                (std::f64::consts::TAU * f64::from(k % EDGES) / f64::from(EDGES)).sin_cos();
            [major + minor * cosine, minor * sine]
        };
        let outline = Profile::new(&Vec::from_iter((0..=EDGES).map(corner)))?;
        let profile = Profile { torus: Some([major, minor]), ..outline };
        Ok(Self::at_origin(Form::Revolved(Arc::new(profile))))
    }

    /// The solid within a closed mesh. If it is convex and has few faces, light meets it as an
    /// intersection of half-spaces, which is faster than triangles.
    pub(crate) fn polyhedron(mut mesh: Mesh) -> Self {
        mesh.orient();
        match mesh.convex_planes() {
            Some(_) => Self::at_origin(Form::Polyhedron(Arc::new(mesh))),
            None => mesh.into(),
        }
    }

    /// A boolean of two closed shapes that continues the first if that has the same operation. The
    /// caller limits the nesting.
    pub(crate) fn combined(self, operation: Operation, next: Self) -> Self {
        let operands = match self.form {
            Form::Boolean(own, _) if own == operation => self.operands().chain([next]).collect(),
            _ => Arc::from([self, next]),
        };
        Self::at_origin(Form::Boolean(operation, operands))
    }

    /// What lies in any of two or more closed shapes. There is no face where they touch.
    ///
    /// Unions, differences and intersections may be nested 16 deep, with 4096 shapes in all.
    pub fn union(shapes: impl IntoIterator<Item = Self>) -> Result<Self> {
        Self::boolean(Operation::Union, shapes)
    }

    /// What lies in the first of two or more closed shapes, and in none of the others. A hole that
    /// ends flush with a face is open there. The limits are those of a [`union`](Self::union).
    pub fn difference(shapes: impl IntoIterator<Item = Self>) -> Result<Self> {
        Self::boolean(Operation::Difference, shapes)
    }

    /// What lies in all of two or more closed shapes. The limits are those of a
    /// [`union`](Self::union).
    pub fn intersection(shapes: impl IntoIterator<Item = Self>) -> Result<Self> {
        Self::boolean(Operation::Intersection, shapes)
    }

    fn boolean(operation: Operation, shapes: impl IntoIterator<Item = Self>) -> Result<Self> {
        let operands: Arc<[Self]> = shapes.into_iter().take(BOOLEAN_PRIMITIVES + 1).collect();
        require!(operands.len() >= 2, "it takes two shapes or more, not {}", operands.len());
        let shape = Self::at_origin(Form::Boolean(operation, operands.clone()));
        require!(
            shape.nesting() <= BOOLEAN_NESTING,
            "unions, differences and intersections may be nested at most {BOOLEAN_NESTING} deep"
        );
        require!(
            shape.primitives().len() <= BOOLEAN_PRIMITIVES,
            "at most {BOOLEAN_PRIMITIVES} shapes may be combined into one"
        );
        for (number, operand) in (1..).zip(operands.iter()) {
            require!(operand.is_closed(), "shape {number} is open, so it has no inside");
        }
        require!(
            operation != Operation::Intersection || !shape.bounds().size().contains(&0.0),
            "the shapes do not overlap, so their intersection is empty"
        );
        Ok(shape)
    }

    fn at_origin(form: Form) -> Self {
        Self { form, transform: Transform::IDENTITY }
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

    /// The operands of a boolean, each in its place. Any other shape has none.
    pub(crate) fn operands(&self) -> impl Iterator<Item = Self> {
        let operands =
            if let Form::Boolean(_, operands) = &self.form { &operands[..] } else { &[] };
        operands.iter().map(|operand| operand.transformed(&self.transform))
    }

    /// The leaves of a boolean, each in its place, or else the shape itself.
    pub(crate) fn primitives(&self) -> Vec<Self> {
        match self.form {
            Form::Boolean(..) => self.operands().flat_map(|own| own.primitives()).collect(),
            _ => vec![self.clone()],
        }
    }

    fn nesting(&self) -> usize {
        self.operands().map(|operand| operand.nesting() + 1).max().unwrap_or(0)
    }

    /// Whether it is curved, or has a curved operand, and so is not made of flat faces.
    pub fn is_round(&self) -> bool {
        match &self.form {
            Form::Sphere | Form::Cylinder | Form::Revolved(_) => true,
            Form::Cuboid(_) | Form::Mesh(_) | Form::Polyhedron(_) => false,
            Form::Boolean(_, operands) => operands.iter().any(Self::is_round),
        }
    }

    /// The number of triangles, which is zero for a curved shape.
    pub(crate) fn triangle_count(&self) -> usize {
        match &self.form {
            Form::Sphere | Form::Cylinder | Form::Revolved(_) => 0,
            Form::Cuboid(_) => 12,
            Form::Mesh(mesh) | Form::Polyhedron(mesh) => mesh.triangles.len(),
            Form::Boolean(_, operands) => operands.iter().map(Self::triangle_count).sum(),
        }
    }

    /// Whether the shape is watertight, and so has an inside. A mesh with holes is not, nor is an
    /// open profile.
    pub fn is_closed(&self) -> bool {
        match &self.form {
            Form::Sphere
            | Form::Cylinder
            | Form::Cuboid(_)
            | Form::Polyhedron(_)
            | Form::Boolean(..) => true,
            Form::Revolved(profile) => profile.is_closed,
            Form::Mesh(mesh) => mesh.holes().is_empty(),
        }
    }

    /// The axis-aligned bounding box. That of a difference or an intersection comes from the boxes
    /// of its operands, so it may not be the smallest.
    pub fn bounds(&self) -> Bounds {
        let DAffine3 { matrix3, translation } = self.transform.0;
        let bounds_by = |of_row: fn(DVec3) -> f64| {
            let half = DVec3::from([0, 1, 2].map(|k| of_row(matrix3.row(k))));
            Bounds::around([translation - half, translation + half])
        };
        match &self.form {
            Form::Sphere => bounds_by(DVec3::length),
            Form::Cylinder => bounds_by(|row| row.truncate().length() + row.z.abs()),
            Form::Cuboid(own) => own.placed(self.transform.0),
            Form::Revolved(profile) => {
                let reach = DVec3::from([0, 1, 2].map(|k| matrix3.row(k).truncate().length()));
                Bounds::around(profile.points.iter().flat_map(|&[r, z]| {
                    [-r, r].map(|r| translation + z * matrix3.z_axis + r * reach)
                }))
            }
            Form::Mesh(mesh) | Form::Polyhedron(mesh) => {
                Bounds::around(mesh.vertices.iter().map(|&v| self.transform.apply(v).into()))
            }
            Form::Boolean(operation, _) => {
                let boxes = self.operands().map(|operand| operand.bounds());
                match operation {
                    Operation::Union => Bounds::enclosing(boxes),
                    Operation::Difference => Bounds::enclosing(boxes.take(1)),
                    Operation::Intersection => Bounds::enclosing(boxes.reduce(Bounds::within)),
                }
            }
        }
    }

    /// The shape with each curved surface, those of operands too, replaced by `segments` facets
    /// around its axis.
    pub fn faceted(&self, segments: usize) -> Result<Self> {
        let form = match &self.form {
            Form::Cuboid(_) | Form::Mesh(_) | Form::Polyhedron(_) => self.form.clone(),
            Form::Sphere | Form::Cylinder | Form::Revolved(_) => {
                Self::from(Self::at_origin(self.form.clone()).to_mesh(segments)?).form
            }
            Form::Boolean(operation, operands) => {
                let faceted = operands.iter().map(|operand| operand.faceted(segments));
                Form::Boolean(*operation, faceted.collect::<Result<_>>()?)
            }
        };
        Ok(Self { form, transform: self.transform })
    }

    /// The vertices over which a checkpoint takes its checksum of a shape that is not a boolean.
    /// Released checkpoints open only while these and their order stay the same.
    pub(crate) fn fingerprint_vertices(&self) -> Result<Vec<[f64; 3]>> {
        let mesh = match &self.form {
            Form::Revolved(own) => {
                Mesh::revolve(&own.given, SEGMENTS)?.transformed(&self.transform)
            }
            _ => self.to_mesh(3)?,
        };
        Ok(mesh.vertices)
    }

    /// Triangulates the shape. A curved one gets `segments` facets around its axis, with all
    /// vertices on the exact surface. A union, a difference or an intersection is refused.
    pub fn to_mesh(&self, segments: usize) -> Result<Mesh> {
        let profile = match &self.form {
            Form::Boolean(..) => {
                return Err(invalid!(
                    "a union, a difference or an intersection cannot be turned into one mesh"
                ));
            }
            Form::Mesh(mesh) | Form::Polyhedron(mesh) => {
                return Ok(mesh.transformed(&self.transform));
            }
            Form::Cuboid(own) => return Ok(cuboid_mesh(own)?.transformed(&self.transform)),
            Form::Revolved(own) => return Ok(own.to_mesh(segments)?.transformed(&self.transform)),
            Form::Cylinder => Profile::cylinder().points,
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

fn cuboid_mesh(bounds: &Bounds) -> Result<Mesh> {
    const FACES: [[u32; 4]; 6] =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles = FACES.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    let mesh = Mesh::new(&bounds.corners().map(Into::into), triangles.as_flattened())?;
    Ok(Mesh { oriented: true, ..mesh })
}

/// Triangles that face the wrong way are flipped.
impl From<Mesh> for Shape {
    fn from(mut mesh: Mesh) -> Self {
        mesh.orient();
        Self::at_origin(Form::Mesh(Arc::new(mesh)))
    }
}
