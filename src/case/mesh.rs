//! A shape of the type `mesh`, from a file or from arrays.

use super::context::{Context, Input, wrong_data};
use super::data::Data;
use super::definition::{File, Key, Numbers, Value};
use crate::error::Result;
use crate::mesh::{Mesh, Shape, Transform};
use crate::setup::{Location, require_at};
use crate::text::figure;
use crate::units::Dimension;

#[derive(Clone, Copy)]
pub(super) struct MeshKeys<'a> {
    pub location: &'a Location,
    pub file: Key<'a, File>,
    pub vertices: Key<'a, Numbers>,
    pub triangles: Key<'a, Numbers>,
    pub unit: Key<'a, String>,
}

pub(super) fn read_mesh(context: &Context<'_>, keys: MeshKeys<'_>) -> Result<Shape> {
    let (mut mesh, location, name) = if keys.vertices.is_given() || keys.triangles.is_given() {
        keys.file.forbid("give a `file`, or `vertices` and `triangles`, not both")?;
        let (vertices, triangles) = (keys.vertices.need()?, keys.triangles.need()?);
        (indexed(vertices, triangles)?, triangles.location, keys.location.key.as_str())
    } else {
        let file = keys.file.need()?;
        let mesh = read_file(context, file)?;
        require_at!(
            keys,
            keys.unit.is_given(),
            "a mesh file does not say its unit; add one, such as unit = \"mm\""
        );
        (mesh, file.location, file.label())
    };
    let unit = keys.unit.read(|unit| unit.unit(Dimension::LENGTH))?;
    let (metres, repairs) = (unit.map_or(1.0, |unit| unit.to_si(1.0)), mesh.repair());
    let triangles = mesh.triangles().len();
    if triangles == 0 {
        return Err(location.error("none of its triangles has an area"));
    }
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
    Ok(Shape::from(mesh).transformed(&keys.location.wrap(Transform::scaling([metres; 3]))?))
}

fn read_file(context: &Context<'_>, file: Value<'_, File>) -> Result<Mesh> {
    if file.is_inline() {
        let corners = file.inline_array().ok().filter(|own| matches!(own.shape(), [_, 3, 3]));
        let cause = "in place of a file, a mesh takes an array indexed [triangle, corner, axis]; or give `vertices` and `triangles`";
        let corners = corners.ok_or_else(|| file.location.error(cause))?;
        let triangle = |n| [0, 1, 2].map(|corner| [0, 1, 2].map(|k| corners[[n, corner, k]]));
        return file.location.wrap(Mesh::from_triangles((0..corners.len() / 9).map(triangle)));
    }
    match context.input(file)? {
        Input::File(path) => context.read(file, |warn| Mesh::read_with(&path, warn)),
        Input::Memory(Data::Mesh(mesh)) => Ok(mesh.clone()),
        Input::Memory(other) => Err(wrong_data(file.location, other, "a mesh")),
    }
}

fn indexed(vertices: Value<'_, Numbers>, triangles: Value<'_, Numbers>) -> Result<Mesh> {
    let (points, rows) = (vertices.triples()?, triangles.triples()?);
    if let Some(row) = points.iter().position(|point| point.iter().any(|own| !own.is_finite())) {
        return Err(vertices.location.error(format_args!("row {row} is {:?}", points[row])));
    }
    let is_index = |&index: &f64| index == f64::from(index as u32);
    if let Some(row) = rows.iter().position(|row| !row.iter().all(is_index)) {
        return Err(triangles.location.error(format_args!(
            "row {row} is {:?}, and indices are whole numbers from 0 on",
            rows[row]
        )));
    }
    let rows = Vec::from_iter(rows.iter().map(|row| row.map(|index| index as u32)));
    triangles.location.wrap(Mesh::new(&points, &rows))
}
