//! The `shape` of a body, a source or a kernel.

use super::context::Context;
use super::definition::{
    Count, File, Numbers, Pairs, Quantity, Value, Vector, either, table, words,
};
use super::mesh::{MeshKeys, read_mesh};
use super::pose::{PoseKeys, Rotation, Scale, read_point};
use crate::error::Result;
use crate::mesh::{self, Element, Mesh};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// A primitive, a mesh, a combination of shapes, or a label image.
    Shape as "shape" {
        /// The kind of shape, which decides the other keys that it takes.
        required kind as "type": ShapeKind,
        /// A box's lowest corner.
        optional min: Vector,
        /// A box's highest corner.
        optional max: Vector,
        /// The centre of a sphere or a circle.
        optional center: Vector,
        /// The radius of a sphere, a circle or a cylinder, or that of a cone at `from`.
        optional radius: Quantity,
        /// The radius of a cone at `to`.
        optional end_radius: Quantity = 0.0,
        /// One end of the axis of a cylinder or a cone.
        optional from: Vector,
        /// The other end of that axis.
        optional to: Vector,
        /// Pairs of a radius and a height, which are revolved about the z axis.
        optional profile: Pairs,
        /// The number of facets around a revolved profile, which without them is exact.
        optional segments: Count,
        /// An STL or OBJ file, or for voxels a NumPy, NIfTI, TIFF or raw file.
        optional file: File,
        /// In place of a file, the points of a mesh as rows of three numbers.
        optional vertices: Numbers,
        /// The rows of `vertices` that make each triangle, counted from 0.
        optional triangles: Numbers,
        /// The unit of a mesh, such as "mm". For `vertices` the default is metres.
        optional unit: String,
        /// The operands of a union, a difference or an intersection.
        optional shapes: [Shape],
        /// For an operand: a factor, or one for each axis.
        optional scale: Scale,
        /// For an operand: a rotation, a list of them, or in 2D an angle.
        optional rotation: Rotation,
        /// For an operand: where its own origin goes.
        optional position: Vector,
        /// The side of a voxel, or one for each axis, which by default is what the file states.
        optional cell: Cell,
        /// The name of the labels in an .npz file that holds several arrays.
        optional array: String,
        /// The number of voxels along each axis of a raw file.
        optional size: [Count],
        /// The type of the numbers in a raw file.
        optional element: Element,
        /// Whether those numbers have their most significant byte first.
        optional big_endian: bool = false,
        /// Whether z varies fastest in a raw file, and not x.
        optional z_fastest: bool = false,
        /// The labels that are solid for a flow, which by default are all but 0.
        optional solid: [Quantity],
        /// The axes along which voxels are followed by their mirror image, such as ["x"].
        optional mirror: [String],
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
        /// A triangle mesh from a `file` in a `unit`, or from `vertices` and `triangles`.
        Mesh = "mesh",
        /// A cone or a frustum, with a `radius` at `from` and an `end_radius` at `to`.
        Cone = "cone",
        /// What lies in any of its `shapes`.
        Union = "union",
        /// What lies in the first of its `shapes`, and in none of the others.
        Difference = "difference",
        /// What lies in all of its `shapes`.
        Intersection = "intersection",
        /// A label image from a `file`, with a material for each label, and `solid` labels for a flow.
        Voxels = "voxels",
    }
}

words!(impl Element);

either! {
    /// One length, or a [`Vector`] with one for each axis.
    Cell, CellForm { Cube(Quantity), ByAxis(Vector) }, list of Quantity
}

pub(super) fn read_shape(context: &Context<'_>, value: Value<'_, Shape>) -> Result<mesh::Shape> {
    read_form(context, value, &[])
}

fn read_operand(context: &Context<'_>, value: Value<'_, Shape>) -> Result<mesh::Shape> {
    let (shape, table) =
        (read_form(context, value, &["scale", "rotation", "position"])?, value.table()?);
    require_at!(
        value,
        shape.is_closed(),
        "this is open, so it has no inside; a mesh must have no holes, and a profile must start and end on the axis or at one point"
    );
    let keys = PoseKeys {
        scale: table.scale(),
        rotation: table.rotation(),
        position: table.position(),
        center: None,
    };
    Ok(shape.transformed(&keys.read(context, |transform| shape.transformed(transform).bounds())?))
}

/// Reads the keys of the shape's type, and allows the `others`.
fn read_form(
    context: &Context<'_>,
    value: Value<'_, Shape>,
    others: &[&str],
) -> Result<mesh::Shape> {
    let table = value.table()?;
    let kind = table.kind()?.word("type")?;
    let takes = |keys: &[&str]| table.allow_for_type(kind, &[keys, others].concat());
    let operands = || {
        takes(&["shapes"])
            .and_then(|()| table.shapes().need()?.each(|own| read_operand(context, own)))
    };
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
            match table.segments().read(|count| count.count(3..=4096))? {
                Some(segments) => Mesh::revolve(&profile, segments as usize).map(mesh::Shape::from),
                None => mesh::Shape::revolved(&profile),
            }
        }
        ShapeKind::Cone => {
            takes(&["from", "to", "radius", "end_radius"])?;
            let (from, to) = (point(table.from().need()?)?, point(table.to().need()?)?);
            let length = |value: Value<'_, Quantity>| value.quantity(Dimension::LENGTH);
            let radius = length(table.radius().need()?)?;
            mesh::Shape::cone(from, to, radius, table.end_radius().value(length)?)
        }
        ShapeKind::Union => mesh::Shape::union(operands()?),
        ShapeKind::Difference => mesh::Shape::difference(operands()?),
        ShapeKind::Intersection => mesh::Shape::intersection(operands()?),
        ShapeKind::Voxels => {
            let cause =
                "voxels have no single inside, so only a body or a part can be made of them";
            return Err(value.location.error(cause));
        }
        ShapeKind::Mesh => {
            takes(&["file", "vertices", "triangles", "unit"])?;
            let keys = MeshKeys {
                location: table.location,
                file: table.file(),
                vertices: table.vertices(),
                triangles: table.triangles(),
                unit: table.unit(),
            };
            return context.once(table.location, || read_mesh(context, keys));
        }
    };
    value.location.wrap(shape)
}
