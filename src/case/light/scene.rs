//! The materials and the surfaces of a case, and its bodies as light sees them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::arrays::{Field, Variables, read_field};
use super::gdml::{Detector, with_birks};
use super::materials::{Material, read_material};
use super::surfaces::{Surface, read_surface};
use crate::case::body::{BodyGeometry, OpticalKeys, PartGeometry, SmoothChoice, SmoothForm};
use crate::case::context::Context;
use crate::case::definition::{Key, Named, Value};
use crate::error::Result;
use crate::gdml::{Gdml, hint};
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
    pub detector: Option<Detector<'a>>,
    /// The `material` of the flow.
    pub flow_material: Option<Value<'a, String>>,
}

/// In the order of their tables.
pub(super) struct Optics<'a> {
    pub materials: Vec<(&'a str, photon::Material)>,
    pub surfaces: Vec<(&'a str, photon::Surface)>,
    /// The detector with those in place of its own.
    pub gdml: Option<Gdml>,
    /// The kinds and the names of those that keys have named.
    named: RefCell<BTreeSet<(&'static str, String)>>,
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
        let gdml = tables.detector.as_ref().map(|own| &own.gdml);
        let materials = (tables.materials)
            .each(|name, own| Ok((name, read_material(context, name, own, &variables, gdml)?)))?;
        let surfaces = tables
            .surfaces
            .each(|name, own| Ok((name, read_surface(context, name, own, gdml)?)))?;
        let is_used = |field: &str| materials.iter().any(|(_, material)| material.uses(field));
        for field in &user_fields {
            require_at!(field, is_used(&field.name), "no material's formula names this field");
        }
        flow_fields.retain(|field| is_used(field));
        let overridden = |detector: &Detector<'_>| {
            let gdml = &detector.gdml;
            let mut own = materials.iter().filter(|own| gdml.has_material(own.0));
            let changed =
                own.try_fold(gdml.clone(), |all, own| all.with_material(own.0, own.1.clone()))?;
            let mut own = surfaces.iter().filter(|own| gdml.has_surface(own.0));
            let changed =
                own.try_fold(changed, |all, own| all.with_surface(own.0, own.1.clone()))?;
            with_birks(changed, detector.table.birks())
        };
        let (gdml, named) =
            (tables.detector.as_ref().map(overridden).transpose()?, RefCell::default());
        Ok(Self { materials, surfaces, gdml, named, user_fields, flow_fields })
    }

    /// The GDML file's, as the case has changed it, or else the case's own.
    pub fn material(&self, name: Value<'_, String>) -> Result<photon::Material> {
        let text = self.note("material", name)?;
        match self.gdml.as_ref().filter(|own| own.has_material(text)) {
            Some(gdml) => name.location.wrap(gdml.material(text)),
            None => find(
                name,
                "material",
                &self.materials,
                self.gdml.iter().flat_map(Gdml::material_names),
            ),
        }
    }

    /// The case's own, or else the GDML file's.
    pub fn surface(&self, name: Value<'_, String>) -> Result<photon::Surface> {
        let text = self.note("surface", name)?;
        let is_own = self.surfaces.iter().any(|own| own.0 == text);
        match self.gdml.as_ref().filter(|own| !is_own && own.has_surface(text)) {
            Some(gdml) => name.location.wrap(gdml.surface(text)),
            None => find(
                name,
                "surface",
                &self.surfaces,
                self.gdml.iter().flat_map(Gdml::surface_names),
            ),
        }
    }

    fn note<'n>(&self, what: &'static str, name: Value<'n, String>) -> Result<&'n str> {
        self.named.borrow_mut().insert((what, name.text()?.to_owned()));
        name.text()
    }

    /// Whether any key has named this material or surface so far.
    pub fn is_named(&self, what: &'static str, name: &str) -> bool {
        self.named.borrow().contains(&(what, name.to_owned()))
    }

    pub fn body(&self, geometry: &BodyGeometry<'_>) -> Result<Body> {
        let mut body = Body::new(geometry.name);
        for (part, keys) in &geometry.parts {
            let mut part = match part {
                PartGeometry::Shape(shape) => self.filled(shape, keys)?,
                PartGeometry::Voxels(own) => {
                    let material = |&(label, name)| Ok((label, self.material(name)?));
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
                part = part.outside(&self.material(name)?);
            }
            if let Some(name) = keys.surface.get() {
                part = part.surface(&self.surface(name)?);
            }
            if let Some(name) = keys.skin.get() {
                part = part.skin(&self.surface(name)?);
            }
            if keys.sensitive.read(Value::boolean)? == Some(true) {
                part = part.sensitive();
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
        Ok(inside.iter().fold(part, Part::inside))
    }
}

/// `others` are the further names that the message may suggest.
fn find<'a, T: Clone>(
    name: Value<'_, String>,
    what: &str,
    own: &[(&'a str, T)],
    others: impl Iterator<Item = &'a str>,
) -> Result<T> {
    let text = name.text()?;
    let unknown = || {
        let hint = hint(text, own.iter().map(|own| own.0).chain(others));
        name.location.error(format_args!("there is no {what} `{text}`; {hint}"))
    };
    own.iter().find(|own| own.0 == text).map(|own| own.1.clone()).ok_or_else(unknown)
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
