//! `<opticalsurface>`: Geant4's type, model and finish as a surface.

use super::properties::{Properties, Reader};
use super::table::Table;
use crate::error::Result;
use crate::gdml::document::Node;
use crate::photon::{Paint, Surface, Unified};

/// A file gives each of these by its name or by its position here.
const MODELS: [&str; 5] = ["glisur", "unified", "LUT", "DAVIS", "dichroic"];
const FINISHES: [&str; 6] = [
    "polished",
    "polishedfrontpainted",
    "polishedbackpainted",
    "ground",
    "groundfrontpainted",
    "groundbackpainted",
];
const TYPES: [&str; 8] = [
    "dielectric_metal",
    "dielectric_dielectric",
    "dielectric_LUT",
    "dielectric_LUTDAVIS",
    "dielectric_dichroic",
    "firsov",
    "x_ray",
    "coated",
];

#[derive(Debug)]
pub(in crate::gdml) struct SurfaceDefinition {
    pub properties: Properties,
    kind: String,
    model: String,
    finish: String,
    /// UNIFIED's sigma_alpha, or GLISUR's polish.
    value: f64,
}

impl SurfaceDefinition {
    pub fn read(node: &Node<'_>) -> Result<Self> {
        let word = |attribute, words: &[&str], default: usize| {
            let given = node.text(attribute).map_or(words[default], str::trim);
            given
                .parse()
                .ok()
                .and_then(|k: usize| words.get(k).copied())
                .unwrap_or(given)
                .to_owned()
        };
        let mut properties = Properties::new("surface", node.name("name")?, node);
        node.each(&mut |child| match child.tag() {
            "property" => properties.add(child),
            _ => Err(child.error("an optical surface holds only <property>")),
        })?;
        let (kind, model, finish) =
            (word("type", &TYPES, 1), word("model", &MODELS, 0), word("finish", &FINISHES, 0));
        Ok(Self { properties, kind, model, finish, value: node.number_or("value", 1.0)? })
    }

    /// Returns its warnings too.
    pub fn surface(&self) -> Result<(Surface, Vec<String>)> {
        let (own, Self { kind, model, finish, .. }) = (self.properties.reader(), self);
        let unsupported = |reason: &str| {
            own.error(format_args!(
                "the type `{kind}` with the model `{model}` and the finish `{finish}` {reason}"
            ))
        };
        if kind == "dielectric_dichroic" || model == "dichroic" {
            return Err(unsupported("needs a table that no GDML file holds"));
        }
        for (what, given, known) in [("model", model, &MODELS[..2]), ("finish", finish, &FINISHES)]
        {
            if !known.contains(&given.as_str()) {
                let known = known.join("`, `");
                return Err(unsupported(&format!(
                    "is not supported; the {what} may be `{known}`, and no look-up table"
                )));
            }
        }
        let (plain, paint) = (
            Surface::new(own.name()),
            if finish.starts_with("ground") { Paint::Diffuse } else { Paint::Specular },
        );
        let gap = finish
            .ends_with("backpainted")
            .then(|| own.spectrum("RINDEX", |own| own))
            .transpose()?;
        let surface = match (kind.as_str(), gap) {
            (_, Some(None)) => {
                own.warn("it is back-painted and has no RINDEX for its gap, so as in Geant4 it absorbs all light");
                plain.absorb(1.0)
            }
            ("dielectric_metal", _) => {
                with_chances(self.with_finish(plain.metal(), &own, finish == "ground")?, &own)?
            }
            ("dielectric_dielectric", Some(Some(gap))) => {
                with_chances(self.with_finish(plain.back_paint(paint, gap), &own, true)?, &own)?
            }
            ("dielectric_dielectric", None) if finish.ends_with("frontpainted") => {
                with_chances(plain.front_paint(paint), &own)?
            }
            ("dielectric_dielectric", None) => {
                let roughness = own.constant("SURFACEROUGHNESS").unwrap_or(0.0) / 1e3;
                with_chances(
                    self.with_finish(plain.rough_dielectric(roughness), &own, true)?,
                    &own,
                )?
            }
            ("coated", _) => self.with_finish(read_film(plain, &own)?, &own, true)?,
            _ => return Err(unsupported("is not supported")),
        };
        surface.validate().map_err(|cause| own.error(cause))?;
        Ok((surface, own.finish()))
    }

    /// `has_glisur_facets` is false where Geant4 passes over the polish.
    fn with_finish(
        &self,
        surface: Surface,
        own: &Reader<'_>,
        has_glisur_facets: bool,
    ) -> Result<Surface> {
        if self.finish == "polished" {
            return Ok(surface);
        }
        if self.model == "glisur" {
            return Ok(if has_glisur_facets && self.value < 1.0 {
                surface.glisur(self.value)
            } else {
                surface
            });
        }
        if self.value > std::f64::consts::FRAC_PI_2 {
            own.warn(format_args!(
                "its `value` is sigma_alpha in radians, and {} is more than a right angle",
                self.value
            ));
        }
        if self.kind == "coated" {
            return Ok(surface.unified(Unified::new(self.value).lobe(1.0)));
        }
        let names = ["SPECULARSPIKECONSTANT", "SPECULARLOBECONSTANT", "BACKSCATTERCONSTANT"];
        let given = names.map(|name| own.probability(name).unwrap_or(Table(vec![[1e-6, 0.0]])));
        let energies = Vec::from_iter(given.iter().flat_map(|own| &own.0).map(|row| row[0]));
        // Where they add up to more than 1, the earlier ones come first.
        let up_to = |count: usize, energy: f64| {
            given[..count].iter().map(|own| own.at(energy)).sum::<f64>().min(1.0)
        };
        let share = |k: usize| {
            let rows =
                energies.iter().map(|&energy| [energy, up_to(k + 1, energy) - up_to(k, energy)]);
            own.wrap(names[k], Table::new(&Vec::from_iter(rows)).spectrum())
        };
        Ok(surface.unified(
            Unified::new(self.value).spike(share(0)?).lobe(share(1)?).backscatter(share(2)?),
        ))
    }
}

fn with_chances(mut surface: Surface, own: &Reader<'_>) -> Result<Surface> {
    let chance =
        |name| own.probability(name).map(|table| own.wrap(name, table.spectrum())).transpose();
    if let Some(reflectivity) = chance("REFLECTIVITY")? {
        surface = surface.reflectivity(reflectivity);
    } else if let Some((n, k)) =
        own.spectrum("REALRINDEX", |own| own)?.zip(own.spectrum("IMAGINARYRINDEX", f64::abs)?)
    {
        surface = surface.complex_index(n, k);
    } else if own.table("EFFICIENCY").is_some_and(|table| table.values().any(|value| value > 0.0)) {
        own.warn("its EFFICIENCY is a share of the absorbed photons, and with no REFLECTIVITY it absorbs none, so as in Geant4 it detects nothing");
    }
    surface = chance("TRANSMITTANCE")?.into_iter().fold(surface, Surface::transmittance);
    Ok(chance("EFFICIENCY")?.into_iter().fold(surface, Surface::efficiency))
}

fn read_film(surface: Surface, own: &Reader<'_>) -> Result<Surface> {
    let given = own.spectrum("COATEDRINDEX", |own| own)?.zip(own.constant("COATEDTHICKNESS"));
    let (index, thickness) =
        given.ok_or_else(|| own.error("a coating needs COATEDRINDEX and COATEDTHICKNESS"))?;
    let frustrated = own.constant("COATEDFRUSTRATEDTRANSMISSION").is_none_or(|own| own != 0.0);
    Ok(surface.thin_film(index, thickness / 1e3, frustrated))
}
