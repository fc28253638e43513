//! The materials and the surfaces of a case, and its bodies as light sees them.

use super::arrays::{Field, Variables, read_field};
use super::materials::{Material, read_material};
use super::surfaces::{Surface, read_surface};
use crate::case::body::{BodyGeometry, PartGeometry};
use crate::case::context::Context;
use crate::case::definition::{Key, Named, Value};
use crate::error::Result;
use crate::photon::{self, Body, Part};
use crate::setup::flow::FlowSetup;
use crate::setup::light::{SEGMENTS, UserField};
use crate::setup::require_at;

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
            let shape = match part {
                PartGeometry::Shape(shape) => shape,
                PartGeometry::Voxels(voxels) => {
                    voxels.materials.iter().try_for_each(|own| self.material(own.1).map(drop))?;
                    return Err(keys.location.error("light cannot be traced through voxels"));
                }
            };
            let segments = if shape.is_round() {
                keys.segments.or(SEGMENTS, |segments| segments.count(3..=4096))?
            } else {
                keys.segments.forbid("only spheres and cylinders are divided into segments")?;
                SEGMENTS
            };
            let mut part = Part::new(keys.location.wrap(shape.to_mesh(segments as usize))?);
            if let Some(name) = keys.inside.get() {
                part = part.inside(self.material(name.cast())?);
            }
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
}
