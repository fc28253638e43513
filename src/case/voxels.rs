//! A shape of the type `voxels`, and the materials of its labels.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::context::{ArrayInput, Context};
use super::definition::{
    Definitions, Entries, Form, Key, Kind, List, Named, Quantity, Table, Value, either,
};
use super::literal::Literal;
use super::shape::{CellForm, Shape, ShapeKind};
use crate::error::Result;
use crate::io::labels::LabelImage;
use crate::io::limits::VOXELS;
use crate::mesh::{LabelOptions, Labels, RawLayout, Transform, VoxelSolid};
use crate::setup::require_at;
use crate::text::figure;
use crate::units::Dimension;

/// The name of a material for each label of a `voxels` shape.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct LabelMaterials(Entries);

impl LabelMaterials {
    /// The table without any label.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a label its material.
    pub fn label(self, label: i32, material: impl Into<String>) -> Self {
        Self(self.0.with(&label.to_string(), material.into().into_literal()))
    }
}

impl Kind for LabelMaterials {
    const FORM: Form = Form::Table;

    fn schema(definitions: &mut Definitions) -> Json {
        Named::<String>::schema(definitions)
    }

    fn into_literal(self) -> Literal {
        self.0.into_literal()
    }
}

either! {
    /// The name of a material, or for voxels [`LabelMaterials`].
    Inside, InsideForm { Name(String), ByLabel(LabelMaterials) }
}

/// A label image in its place.
pub(super) struct Voxels<'a> {
    pub labels: Labels,
    pub transform: Transform,
    /// The labels that are solid for a flow.
    pub solid: Vec<i32>,
    /// The name of the material of each label that has one.
    pub materials: Vec<(i64, Value<'a, String>)>,
}

impl<'a> Voxels<'a> {
    pub fn read(
        context: &Context<'_>,
        table: Table<'_, Shape>,
        inside: Key<'a, Inside>,
        has_flow: bool,
    ) -> Result<Self> {
        let (labels, found) = context.once(table.location, || {
            read_labels(context, table)
                .and_then(|own| mirrored(own, table))
                .map(|labels| (labels.clone(), distinct(&labels)))
        })?;
        let (x, y, z) = labels.labels().dim();
        let cell = labels.cell().map(figure).join(" x ");
        let (name, listed) = (table.file().need()?.label(), list(&found));
        context.fact("voxels", format!("{name}: {x} x {y} x {z} cells of {cell} m, with {listed}"));
        let materials = match has_flow && !inside.is_given() {
            true => Vec::new(),
            false => read_materials(context, inside.need()?, &found)?,
        };
        if !has_flow {
            table.solid().forbid("only flow uses this, and the case has no [flow]")?;
        }
        let solid = table.solid().read(|own| read_solid(own, &found))?;
        let solid =
            solid.unwrap_or_else(|| found.iter().copied().filter(|&own| own != 0).collect());
        Ok(Self { labels, transform: Transform::IDENTITY, solid, materials })
    }

    pub fn solid(&self) -> VoxelSolid {
        VoxelSolid::new(&self.labels, self.solid.iter().copied()).transformed(&self.transform)
    }
}

fn mirrored(labels: Labels, table: Table<'_, Shape>) -> Result<Labels> {
    let Some(list) = table.mirror().get() else { return Ok(labels) };
    let axes = list.each(|name| name.choice("axis", &[("x", 0), ("y", 1), ("z", 2)]).copied())?;
    require_at!(list, BTreeSet::from_iter(&axes).len() == axes.len(), "an axis is listed twice");
    list.location.wrap(axes.into_iter().try_fold(labels, |own, axis| own.mirrored(axis)))
}

fn read_solid(given: Value<'_, List<Quantity>>, found: &BTreeSet<i32>) -> Result<Vec<i32>> {
    let labels = given.each(|value| {
        let label = value.quantity(Dimension::NUMBER)?;
        require_at!(
            value,
            f64::from(label as i32) == label,
            "a label is a whole number, not {label}"
        );
        Ok(label as i32)
    })?;
    require_at!(
        given,
        labels.iter().any(|own| found.contains(own)),
        "no voxel has such a label; the image has {}",
        list(found)
    );
    Ok(labels)
}

fn read_labels(context: &Context<'_>, table: Table<'_, Shape>) -> Result<Labels> {
    let keys =
        ["file", "cell", "array", "size", "element", "big_endian", "z_fastest", "solid", "mirror"];
    table.allow_for_type(ShapeKind::Voxels, &keys)?;
    let cell = table.cell().read(|cell| match cell.form() {
        CellForm::Cube(side) => Ok([side.positive(Dimension::LENGTH)?; 3]),
        CellForm::ByAxis(sides) => {
            let [x, y, z] = sides.array()?.map(|side| side.positive(Dimension::LENGTH));
            Ok([x?, y?, z?])
        }
    })?;
    let (file, raw) = (table.file().need()?, read_raw_layout(table)?);
    match context.array(file)? {
        ArrayInput::File(path) => {
            let array = table.array().read(Value::text)?.map(str::to_owned);
            file.location.wrap(Labels::read(path, &LabelOptions { cell, array, raw }))
        }
        ArrayInput::Inline(array) => {
            let reason = "this is for a file, and the labels are an array in memory";
            table.array().forbid(reason).and(table.size().forbid(reason))?;
            table.cell().need()?;
            file.location.wrap(LabelImage::of_array(&array).and_then(|own| Labels::of(own, cell)))
        }
    }
}

fn read_raw_layout(table: Table<'_, Shape>) -> Result<Option<RawLayout>> {
    if !table.size().is_given() && !table.element().is_given() {
        let reason = "this is for a raw file, which needs its `size` and `element`";
        return table
            .big_endian()
            .forbid(reason)
            .and(table.z_fastest().forbid(reason))
            .map(|()| None);
    }
    let size = table.size().need()?.counts(1..=VOXELS as u64)?;
    let layout = RawLayout::new(size, table.element().need()?.word("element")?)
        .big_endian(table.big_endian().value(Value::boolean)?)
        .z_fastest(table.z_fastest().value(Value::boolean)?);
    Ok(Some(layout))
}

fn read_materials<'a>(
    context: &Context<'_>,
    inside: Value<'a, Inside>,
    found: &BTreeSet<i32>,
) -> Result<Vec<(i64, Value<'a, String>)>> {
    let entries = match inside.form() {
        InsideForm::ByLabel(table) => table.cast::<Named<String>>().named()?,
        InsideForm::Name(name) => {
            require_at!(
                name,
                found.iter().any(|&label| label != 0),
                "one material is for all labels but 0, and every voxel is 0"
            );
            return Ok(found
                .iter()
                .filter(|&&label| label != 0)
                .map(|&own| (own.into(), name))
                .collect());
        }
    };
    require_at!(inside, !entries.is_empty(), "give a label a material, as in {{ 1 = \"glass\" }}");
    let mut seen = BTreeSet::new();
    let entry = |(key, name): (&str, Value<'a, String>)| {
        let label: i32 = key.parse().map_err(|_| {
            name.location
                .error("this is not a label; write the number first, as in { 1 = \"glass\" }")
        })?;
        require_at!(name, seen.insert(label), "the label {label} is listed twice");
        let reason = format_args!("no voxel has that label; the image has {}", list(found));
        context.warn_of_no_effect((!found.contains(&label)).then_some(name), reason);
        Ok((label.into(), name))
    };
    entries.into_iter().map(entry).collect()
}

fn distinct(labels: &Labels) -> BTreeSet<i32> {
    let (mut found, mut last) = (BTreeSet::new(), None);
    // Neighbours in memory mostly have the same label.
    labels.labels().for_each(|&label| {
        if last.replace(label) != Some(label) {
            found.insert(label);
        }
    });
    found
}

/// Names the first few labels, for a message.
fn list(labels: &BTreeSet<i32>) -> String {
    const NAMED: usize = 12;
    let named = Vec::from_iter(labels.iter().take(NAMED).map(i32::to_string)).join(", ");
    match labels.len() {
        1 => format!("the label {named}"),
        ..=NAMED => format!("the labels {named}"),
        count => format!("the labels {named} and {} more", count - NAMED),
    }
}
