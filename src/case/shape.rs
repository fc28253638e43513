//! The `shape` of a body, and the keys that scale, turn and move it.

use std::f64::consts::TAU;

use super::Context;
use super::document::{Node, Value};
use super::values::{Table, demand};
use crate::error::Result;
use crate::mesh::{Bounds, Mesh, Shape, Transform};
use crate::text::figure;
use crate::units::{self, Dimension};

const TYPES: [(&str, &[&str]); 6] = [
    ("revolved", &["profile", "segments"]),
    ("box", &["min", "max"]),
    ("sphere", &["center", "radius"]),
    ("circle", &["center", "radius"]),
    ("cylinder", &["from", "to", "radius"]),
    ("mesh", &["file", "unit"]),
];

impl Context<'_> {
    /// A point, which needs no z where the case is only a flow in a plane.
    pub fn point(&self, node: &Node) -> Result<[f64; 3]> {
        node.vector(Dimension::LENGTH, if self.planar { 2..=3 } else { 3..=3 })
    }

    pub fn shape(&mut self, node: &Node) -> Result<Shape> {
        let (kind, table) = node.typed(&[], &TYPES)?;
        let point = |key| self.point(table.need(key)?);
        let radius = || table.need("radius")?.positive(Dimension::LENGTH);
        let shape = match kind {
            "box" => {
                let (mut min, mut max) = (point("min")?, point("max")?);
                if ["min", "max"].iter().all(|key| {
                    table.need(key).and_then(Node::list).is_ok_and(|list| list.len() == 2)
                }) {
                    max[2] = (max[0] - min[0]).abs();
                    min[2] = -max[2];
                }
                Shape::cuboid(min, max)
            }
            "sphere" => Shape::sphere(point("center")?, radius()?),
            "circle" => {
                demand!(
                    table,
                    self.planar,
                    "a circle is for flow in a plane; use a `cylinder` or a `sphere`"
                );
                let [x, y, _] = table.need("center")?.vector(Dimension::LENGTH, 2..=2)?;
                Shape::circle([x, y], radius()?)
            }
            "cylinder" => Shape::cylinder(point("from")?, point("to")?, radius()?),
            "revolved" => {
                let profile = table
                    .need("profile")?
                    .list()?
                    .iter()
                    .map(|node| node.vector(Dimension::LENGTH, 2..=2));
                let profile = profile
                    .map(|point| point.map(|[r, z, _]| [r, z]))
                    .collect::<Result<Vec<_>>>()?;
                let segments =
                    table.or("segments", super::light::SEGMENTS, |node| node.count(3..=4096))?;
                Mesh::revolve(&profile, segments as usize).map(Shape::from)
            }
            _ => return self.mesh(table),
        };
        node.place.blame(shape)
    }

    fn mesh(&mut self, table: Table<'_>) -> Result<Shape> {
        let file = table.need("file")?;
        let mut mesh = self.read(file, Mesh::read_with)?;
        demand!(
            table,
            table.get("unit").is_some(),
            "a mesh file does not say its unit; add one, such as unit = \"mm\""
        );
        let metres = table.need("unit")?.unit(Dimension::LENGTH)?.to_si(1.0);
        let repairs = mesh.repair();
        demand!(file, !mesh.triangles().is_empty(), "none of its triangles has an area");
        let (name, holes) = (file.text()?, mesh.holes().len());
        let size = mesh.bounds().size().map(|side| figure(side * metres)).join(" x ");
        let state = if holes == 0 {
            "closed".to_owned()
        } else {
            format!("open, with {holes} hole{}", if holes == 1 { "" } else { "s" })
        };
        let about = format!("{name}: {} triangles, {size} m, {state}", mesh.triangles().len());
        self.remarks.push(("mesh".to_owned(), about));
        if repairs != Default::default() {
            self.remarks.push(("repaired".to_owned(), format!("{name}: {repairs}")));
        }
        Ok(Shape::from(mesh).transformed(&table.place.blame(Transform::scaling([metres; 3]))?))
    }

    /// Scales, then turns, then moves. That is about the shape's own origin if `position` says
    /// where the origin goes, and about the middle of its `bounds` otherwise.
    pub fn pose(
        &self,
        table: Table<'_>,
        bounds: impl Fn(&Transform) -> Bounds,
    ) -> Result<Transform> {
        let scale = table.optional("scale", |node| {
            let factors = match &node.value {
                Value::List(items) if self.planar && items.len() == 2 => {
                    let [x, y, _] = node.vector(Dimension::NUMBER, 2..=2)?;
                    [x, y, 1.0]
                }
                Value::List(_) => node.vector(Dimension::NUMBER, 3..=3)?,
                _ => [node.positive(Dimension::NUMBER)?; 3],
            };
            node.place.blame(Transform::scaling(factors))
        })?;
        let turn = table.optional("rotation", |node| self.rotation(node))?;
        let shaped = scale.unwrap_or_default().then(&turn.unwrap_or_default());
        let moved = |from: [f64; 3], to: [f64; 3]| {
            shaped.then(&Transform::translation([0, 1, 2].map(|k| to[k] - from[k])))
        };
        Ok(match (table.get("position"), table.get("center")) {
            (Some(_), Some(center)) => {
                return Err(center.place.fault("give `center` or `position`, not both"));
            }
            (Some(position), None) => moved([0.0; 3], self.point(position)?),
            (None, Some(center)) => moved(bounds(&shaped).center(), self.point(center)?),
            (None, None) => {
                let middle = bounds(&Transform::IDENTITY).center();
                moved(shaped.apply(middle), middle)
            }
        })
    }

    /// An angle about an axis, a list of such turns, or in a plane just an angle.
    pub fn rotation(&self, node: &Node) -> Result<Transform> {
        let (axis, angle) = match &node.value {
            Value::List(turns) => {
                return turns.iter().try_fold(Transform::IDENTITY, |sum, turn| {
                    Ok(sum.then(&self.rotation(turn)?))
                });
            }
            Value::Table(_) => {
                let table = node.table(&["axis", "angle"])?;
                (table.need("axis")?.vector(Dimension::NUMBER, 3..=3)?, table.need("angle")?)
            }
            _ => {
                demand!(
                    node,
                    self.planar,
                    "a rotation is written {{ axis = [0, 0, 1], angle = \"30 deg\" }}"
                );
                ([0.0, 0.0, 1.0], node)
            }
        };
        let radians = angle.quantity(Dimension::ANGLE)?;
        let bare = angle.text().map_or(true, |text| {
            units::leading_number(text.trim()).is_some_and(|n| n.1.is_empty())
        });
        demand!(
            angle,
            !bare || radians.abs() <= TAU + 1e-3,
            "a bare angle is in radians; for degrees write \"{radians} deg\""
        );
        node.place.blame(Transform::rotation(axis, radians))
    }
}
