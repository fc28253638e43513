//! `[body.*]`: the things that flow goes round and light meets.

use std::collections::HashSet;

use super::Context;
use super::document::{Node, Place, Value};
use super::values::{Table, demand};
use crate::error::{Result, invalid};
use crate::io::limits::PLACEMENTS;
use crate::io::sheet::{Expected, Sheet};
use crate::mesh::{Bounds, Shape, Transform};
use crate::units::{Dimension, Unit};

/// The keys of a part that only light looks at.
pub(super) const OPTICAL_KEYS: [&str; 4] = ["inside", "outside", "surface", "segments"];
/// The keys of a body that only flow looks at.
pub(super) const FLOW_KEYS: [&str; 6] =
    ["fluid", "velocity", "spin", "ramp", "scalars", "periodic"];
const POSE_KEYS: [&str; 6] = ["center", "position", "rotation", "scale", "placements", "part"];
const MATRIX: [&str; 9] = ["r00", "r01", "r02", "r10", "r11", "r12", "r20", "r21", "r22"];

/// Where one copy of a body goes, and the channel that it is.
pub(super) type Placement = (Transform, i64);

/// A body's geometry, with the tables that flow and light read their own keys from.
pub(super) struct Body<'a> {
    pub name: &'a str,
    pub table: Table<'a>,
    pub parts: Vec<(Shape, Table<'a>)>,
    pub placements: Option<Vec<Placement>>,
}

impl Body<'_> {
    pub fn place(&self) -> Place {
        self.table.place.clone()
    }
}

impl Context<'_> {
    pub fn body<'a>(&mut self, name: &'a str, node: &'a Node) -> Result<Body<'a>> {
        let part_keys = [&["shape"][..], &OPTICAL_KEYS].concat();
        let table = node.table(&[&part_keys[..], &POSE_KEYS, &FLOW_KEYS].concat())?;
        let mut tables = table.each("part", |_, part| part.table(&part_keys))?;
        if tables.is_empty() {
            tables.push(table);
        } else {
            table.forbid(&part_keys, "a body with parts gives this for each part")?;
        }
        let shapes = tables
            .iter()
            .map(|part| self.shape(part.need("shape")?))
            .collect::<Result<Vec<_>>>()?;
        let pose = self.pose(table, |transform| {
            Bounds::around(
                shapes.iter().flat_map(|shape| shape.transformed(transform).bounds().corners()),
            )
        })?;
        let parts = shapes.iter().map(|shape| shape.transformed(&pose)).zip(tables).collect();
        Ok(Body {
            name,
            table,
            parts,
            placements: table.optional("placements", |node| self.placements(node))?,
        })
    }

    fn placements(&self, node: &Node) -> Result<Vec<Placement>> {
        let placements = match &node.value {
            Value::List(items) => {
                let placement = |(index, item): (u64, &Node)| {
                    let table = item.table(&["position", "rotation", "channel"])?;
                    let turn =
                        table.optional("rotation", |node| self.rotation(node))?.unwrap_or_default();
                    let channel = table.or("channel", index, |node| node.count(0..=1 << 53))?;
                    Ok((
                        turn.then(&Transform::translation(self.point(table.need("position")?)?)),
                        channel as i64,
                    ))
                };
                (0..).zip(items).map(placement).collect::<Result<Vec<_>>>()?
            }
            _ => {
                let table = node.table(&["file", "unit"])?;
                let (file, columns) =
                    (table.need("file")?, [&["x", "y", "z", "channel"][..], &MATRIX].concat());
                let sheet = self.sheet(file, Expected::columns(&columns).most_rows(PLACEMENTS))?;
                file.place.blame(
                    self.listed_placements(&sheet, table.length_unit(&sheet, &columns[..3])?),
                )?
            }
        };
        demand!(
            node,
            !placements.is_empty(),
            "the list is empty; give a placement, or remove the body"
        );
        let mut seen = HashSet::new();
        match placements.iter().find(|placement| !seen.insert(placement.1)) {
            Some((_, channel)) => {
                Err(node.place.fault(format_args!("channel {channel} is there twice")))
            }
            None => Ok(placements),
        }
    }

    fn listed_placements(&self, sheet: &Sheet, unit: Unit) -> Result<Vec<Placement>> {
        let numbers = |name: &str| sheet.quantity(name, Dimension::NUMBER, None);
        let z = (!self.planar || sheet.has("z")).then(|| sheet.measured("z", unit)).transpose()?;
        let position = [Some(sheet.measured("x", unit)?), Some(sheet.measured("y", unit)?), z];
        let turned = MATRIX.iter().any(|name| sheet.has(name));
        let matrix =
            MATRIX.into_iter().filter(|_| turned).map(numbers).collect::<Result<Vec<_>>>()?;
        let channels = sheet.has("channel").then(|| numbers("channel")).transpose()?;
        let placement = |row: usize| {
            let position =
                position.each_ref().map(|column| column.as_ref().map_or(0.0, |column| column[row]));
            let channel = channels.as_ref().map_or(row as f64, |column| column[row]);
            if !position.iter().all(|c| c.is_finite())
                || channel.fract() != 0.0
                || !(0.0..9e15).contains(&channel)
            {
                return Err(invalid!(
                    "a position is finite, and a channel a whole number from 0 on"
                ));
            }
            let turn = match turned {
                true => Transform::from_rotation_matrix(
                    [0, 1, 2].map(|i| [0, 1, 2].map(|j| matrix[3 * i + j][row])),
                )?,
                false => Transform::IDENTITY,
            };
            Ok((turn.then(&Transform::translation(position)), channel as i64))
        };
        (0..sheet.rows())
            .map(|row| placement(row).map_err(|error| sheet.blame(row, error)))
            .collect()
    }
}
