//! The materials and the surfaces of a case, and its bodies as light sees them.

use super::arrays::{Field, Variables, read_field};
use super::materials::{Material, read_material};
use super::surfaces::{Surface, read_surface};
use crate::case::body::{BodyGeometry, OpticalKeys, PartGeometry, SmoothChoice, SmoothForm};
use crate::case::context::Context;
use crate::case::definition::{Key, Named, Value};
use crate::error::Result;
use crate::mesh::Shape;
use crate::photon::{self, Body, Part};
use crate::setup::flow::FlowSetup;
use crate::setup::light::UserField;
use crate::setup::require_at;
use crate::units::Dimension;

/// This keeps the edges of a chamfer of 45 degrees sharp, and smooths a prism of 13 sides or more.
const CREASE_ANGLE: f64 = 30f64.to_radians();

/// The tables that light uses from outside `[light]`.
pub(in crate::case) struct OpticsTables<'a> {
    pub materials: Key<'a, Named<Material>>,
    pub surfaces: Key<'a, Named<Surface>>,
    pub fields: Key<'a, Named<Field>>,
    /// The `material` of the flow.
    pub flow_material: Option<Value<'a, String>>,
}

/// In the order of their tables.
pub(super) struct Optics<'a> {
    pub materials: Vec<(&'a str, photon::Material)>,
    pub surfaces: Vec<(&'a str, photon::Surface)>,
    pub user_fields: Vec<UserField>,
    /// The fields of the flow that the materials name.
    pub flow_fields: Vec<String>,
}

impl<'a> Optics<'a> {
    pub fn read(
        context: &Context<'_>,
        tables: &OpticsTables<'a>,
        flow: Option<&FlowSetup>,
    ) -> Result<Self> {
        let mut variables = Variables::new(flow);
        let mut flow_fields =
            Vec::from_iter(variables.names()[3..].iter().map(|&own| own.to_owned()));
        let user_fields =
            tables.fields.each(|name, own| read_field(context, name, own, &variables))?;
        user_fields.iter().for_each(|field| variables.add(field));
        let materials = (tables.materials)
            .each(|name, own| Ok((name, read_material(context, name, own, &variables)?)))?;
        let surfaces =
            tables.surfaces.each(|name, own| Ok((name, read_surface(context, name, own)?)))?;
        let is_used = |field: &str| materials.iter().any(|(_, material)| material.uses(field));
        for field in &user_fields {
            require_at!(field, is_used(&field.name), "no material's formula names this field");
        }
        flow_fields.retain(|field| is_used(field));
        Ok(Self { materials, surfaces, user_fields, flow_fields })
    }

    pub fn material(&self, name: Value<'_, String>) -> Result<&photon::Material> {
        name.choice("material", &self.materials)
    }

    pub fn body(&self, geometry: &BodyGeometry<'_>) -> Result<Body> {
        let mut body = Body::new(geometry.name);
        for (part, keys) in &geometry.parts {
            let mut part = match part {
                PartGeometry::Shape(shape) => self.filled(shape, keys)?,
                PartGeometry::Voxels(own) => {
                    let material = |&(label, name)| Ok((label, self.material(name)?.clone()));
                    let materials = own.materials.iter().map(material);
                    Part::voxels(
                        &own.labels,
                        &own.transform,
                        materials.collect::<Result<Vec<_>>>()?,
                    )
                }
            };
            part =
                keys.smooth.read(read_crease_angle)?.flatten().into_iter().fold(part, Part::smooth);
            if let Some(name) = keys.outside.get() {
                part = part.outside(self.material(name)?);
            }
            if let Some(name) = keys.surface.get() {
                part = part.surface(name.choice("surface", &self.surfaces)?);
            }
            keys.location.wrap(part.validate())?;
            body = body.part(part);
        }
        Ok(geometry.transforms().into_iter().fold(body, Body::placements))
    }

    fn filled(&self, shape: &Shape, keys: &OpticalKeys<'_>) -> Result<Part> {
        if !shape.is_round() {
            keys.segments.forbid("only curved shapes are divided into segments")?;
        }
        let part = match keys.segments.read(|segments| segments.count(3..=4096))? {
            Some(segments) => Part::exact(&keys.location.wrap(shape.faceted(segments as usize))?),
            None => Part::exact(shape),
        };
        let inside = keys.inside.read(|name| self.material(name.cast()))?;
        Ok(inside.into_iter().fold(part, Part::inside))
    }
}

/// There is none for flat triangles.
fn read_crease_angle(value: Value<'_, SmoothChoice>) -> Result<Option<f64>> {
    match value.form() {
        SmoothForm::Switch(is_on) => Ok(is_on.boolean()?.then_some(CREASE_ANGLE)),
        SmoothForm::Creased(own) => {
            own.table()?.crease_angle()?.positive(Dimension::ANGLE).map(Some)
        }
    }
}
