//! The `shape` of a body, and the values that scale and rotate it.

use std::f64::consts::TAU;

use super::context::{Context, Input, wrong_data};
use super::data::Data;
use super::definition::{Count, List, Pairs, Quantity, Table, Value, Vector, either, table, words};
use crate::error::Result;
use crate::mesh::{self, Mesh, Transform};
use crate::setup::light::SEGMENTS;
use crate::setup::require_at;
use crate::text::figure;
use crate::units::{self, Dimension};

table! {
    /// A primitive or a mesh.
    Shape as "shape" {
        /// The kind of shape, which decides the other keys that it takes.
        required kind as "type": ShapeKind,
        /// A box's lowest corner.
        optional min: Vector,
        /// A box's highest corner.
        optional max: Vector,
        /// The centre of a sphere or a circle.
        optional center: Vector,
        /// The radius of a sphere, a circle or a cylinder.
        optional radius: Quantity,
        /// One end of a cylinder's axis.
        optional from: Vector,
        /// The other end of a cylinder's axis.
        optional to: Vector,
        /// Pairs of a radius and a height, which are revolved about the z axis.
        optional profile: Pairs,
        /// The number of facets around a revolved profile, which by default is 128.
        optional segments: Count = SEGMENTS,
        /// An STL or OBJ file.
        optional file: String,
        /// The unit of that file, such as "mm".
        optional unit: String,
    }
}

words! {
    /// The `type` of a [`Shape`].
    ShapeKind {
        /// An axis-aligned box from `min` to `max`.
        Box = "box",
        /// A sphere with a `center` and a `radius`.
        Sphere = "sphere",
        /// A circle with a `center` and a `radius`, for a 2D flow.
        Circle = "circle",
        /// A cylinder with a `radius`, whose axis runs `from` one point `to` another.
        Cylinder = "cylinder",
        /// A surface of revolution of a `profile`.
        Revolved = "revolved",
        /// A triangle mesh from a `file` in a `unit`.
        Mesh = "mesh",
    }
}

table! {
    /// A rotation about an axis.
    Turn as "turn" {
        /// The direction of the axis.
        required axis: Vector,
        /// An angle such as "30 deg".
        required angle: Quantity,
    }
}

either! {
    /// An angle in 2D, a [`Turn`], or a [`List`] of rotations that are applied in order.
    Rotation as "rotation", RotationForm { Angle(Quantity), Turn(Turn), Sequence(List<Rotation>) }, list of Rotation
}

either! {
    /// One factor, or a [`Vector`] with one for each axis.
    Scale, ScaleForm { Uniform(Quantity), ByAxis(Vector) }, list of Quantity
}

/// A point, which needs no z where the case is only a 2D flow.
pub(super) fn read_point(context: &Context<'_>, value: Value<'_, Vector>) -> Result<[f64; 3]> {
    value.vector(Dimension::LENGTH, if context.is_planar { 2..=3 } else { 3..=3 })
}

pub(super) fn read_shape(context: &Context<'_>, value: Value<'_, Shape>) -> Result<mesh::Shape> {
    let table = value.table()?;
    let kind = table.kind()?.word("type")?;
    let takes = |keys: &[&str]| table.allow_for_type(kind, keys);
    let point = |value| read_point(context, value);
    let radius = || table.radius().need()?.positive(Dimension::LENGTH);
    let shape = match kind {
        ShapeKind::Box => {
            takes(&["min", "max"])?;
            let (mut min, mut max) = (point(table.min().need()?)?, point(table.max().need()?)?);
            let corners = [table.min().need()?, table.max().need()?];
            if corners.iter().all(|corner| corner.array::<2>().is_ok()) {
                max[2] = (max[0] - min[0]).abs();
                min[2] = -max[2];
            }
            mesh::Shape::cuboid(min, max)
        }
        ShapeKind::Sphere => {
            takes(&["center", "radius"])?;
            mesh::Shape::sphere(point(table.center().need()?)?, radius()?)
        }
        ShapeKind::Circle => {
            takes(&["center", "radius"])?;
            require_at!(
                table,
                context.is_planar,
                "a circle is for a 2D flow; use a `cylinder` or a `sphere`"
            );
            let [x, y, _] = table.center().need()?.vector(Dimension::LENGTH, 2..=2)?;
            mesh::Shape::circle([x, y], radius()?)
        }
        ShapeKind::Cylinder => {
            takes(&["from", "to", "radius"])?;
            let (from, to) = (point(table.from().need()?)?, point(table.to().need()?)?);
            mesh::Shape::cylinder(from, to, radius()?)
        }
        ShapeKind::Revolved => {
            takes(&["profile", "segments"])?;
            let pair = |row: Value<'_, Vector>| row.pair(Dimension::LENGTH, Dimension::LENGTH);
            let profile = table.profile().need()?.each(|row| pair(row).map(Into::into))?;
            let segments = table.segments().value(|count| count.count(3..=4096))?;
            Mesh::revolve(&profile, segments as usize).map(mesh::Shape::from)
        }
        ShapeKind::Mesh => {
            return takes(&["file", "unit"]).and_then(|()| read_mesh(context, table));
        }
    };
    value.location.wrap(shape)
}

fn read_mesh(context: &Context<'_>, table: Table<'_, Shape>) -> Result<mesh::Shape> {
    let file = table.file().need()?;
    let mut mesh = match context.input(file)? {
        Input::File(path) => context.read(file, |warn| Mesh::read_with(&path, warn))?,
        Input::Memory(Data::Mesh(mesh)) => mesh.clone(),
        Input::Memory(other) => return Err(wrong_data(file.location, other, "a mesh")),
    };
    require_at!(
        table,
        table.unit().is_given(),
        "a mesh file does not say its unit; add one, such as unit = \"mm\""
    );
    let metres = table.unit().need()?.unit(Dimension::LENGTH)?.to_si(1.0);
    let repairs = mesh.repair();
    require_at!(file, !mesh.triangles().is_empty(), "none of its triangles has an area");
    let (name, triangles) = (file.text()?, mesh.triangles().len());
    let size = mesh.bounds().size().map(|side| figure(side * metres)).join(" x ");
    let state = match mesh.holes().len() {
        0 => "closed".to_owned(),
        1 => "open, with 1 hole".to_owned(),
        holes => format!("open, with {holes} holes"),
    };
    context.fact("mesh", format!("{name}: {triangles} triangles, {size} m, {state}"));
    if repairs != Default::default() {
        context.fact("repaired", format!("{name}: {repairs}"));
    }
    Ok(mesh::Shape::from(mesh).transformed(&table.location.wrap(Transform::scaling([metres; 3]))?))
}

pub(super) fn read_scale(context: &Context<'_>, value: Value<'_, Scale>) -> Result<Transform> {
    let factors = match value.form() {
        ScaleForm::Uniform(factor) => [factor.positive(Dimension::NUMBER)?; 3],
        ScaleForm::ByAxis(factors) if context.is_planar && factors.array::<2>().is_ok() => {
            let (x, y) = factors.pair(Dimension::NUMBER, Dimension::NUMBER)?;
            [x, y, 1.0]
        }
        ScaleForm::ByAxis(factors) => factors.vector(Dimension::NUMBER, 3..=3)?,
    };
    value.location.wrap(Transform::scaling(factors))
}

pub(super) fn read_rotation(
    context: &Context<'_>,
    value: Value<'_, Rotation>,
) -> Result<Transform> {
    let (axis, angle) = match value.form() {
        RotationForm::Sequence(rotations) => {
            let all = rotations.each(|own| read_rotation(context, own))?;
            return Ok(all.iter().fold(Transform::IDENTITY, |sum, own| sum.then(own)));
        }
        RotationForm::Turn(turn) => {
            let table = turn.table()?;
            (table.axis()?.direction()?, table.angle()?)
        }
        RotationForm::Angle(angle) => {
            require_at!(
                value,
                context.is_planar,
                "a rotation is written {{ axis = [0, 0, 1], angle = \"30 deg\" }}"
            );
            ([0.0, 0.0, 1.0], angle)
        }
    };
    let radians = angle.quantity(Dimension::ANGLE)?;
    let is_bare = angle
        .text()
        .map_or(true, |text| units::leading_number(text.trim()).is_some_and(|n| n.1.is_empty()));
    require_at!(
        angle,
        !is_bare || radians.abs() <= TAU + 1e-3,
        "a bare angle is in radians; for degrees write \"{radians} deg\""
    );
    value.location.wrap(Transform::rotation(axis, radians))
}
