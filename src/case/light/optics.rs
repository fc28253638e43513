//! `[material.*]` and `[surface.*]`.

use crate::case::Context;
use crate::case::document::{Node, Value};
use crate::case::values::{Table, demand};
use crate::error::Result;
use crate::photon::{Distribution, Material, Matter, Reemission, Scintillation, Spectrum, Surface};
use crate::sheet::Sheet;
use crate::units::{Dimension, Unit};

const MATERIAL: [(&str, Dimension); 3] = [
    ("refractive_index", Dimension::NUMBER),
    ("absorption_length", Dimension::LENGTH),
    ("rayleigh_length", Dimension::LENGTH),
];
const SURFACE: [(&str, Dimension); 4] = [
    ("detect", Dimension::NUMBER),
    ("absorb", Dimension::NUMBER),
    ("reflect_diffuse", Dimension::NUMBER),
    ("reflect_specular", Dimension::NUMBER),
];

impl Context<'_> {
    pub(super) fn material(&self, name: &str, node: &Node) -> Result<Material> {
        let table = keys(node, &MATERIAL, &["reemission", "scintillation", "matter"])?;
        let [index, absorption, rayleigh] = self.spectra(table, MATERIAL)?;
        let index =
            index.ok_or_else(|| node.place.fault("`refractive_index` is missing; add it"))?;
        let never = || f64::INFINITY.into();
        let material = Material::new(name, index)
            .absorption_length(absorption.unwrap_or_else(never))
            .rayleigh_length(rayleigh.unwrap_or_else(never));
        let material = self.reemission(table)?.into_iter().fold(material, Material::reemission);
        let scintillation = table.optional("scintillation", |node| self.scintillation(node))?;
        let material = scintillation.into_iter().fold(material, Material::scintillation);
        let material =
            table.optional("matter", matter)?.into_iter().fold(material, Material::matter);
        node.place.blame(material.validate()).map(|()| material)
    }

    pub(super) fn surface(&self, name: &str, node: &Node) -> Result<Surface> {
        let plain = |table| {
            let [detect, absorb, diffuse, specular] =
                self.spectra(table, SURFACE)?.map(|s| s.unwrap_or(0.0.into()));
            Ok::<_, crate::Error>(
                Surface::new(name)
                    .detect(detect)
                    .absorb(absorb)
                    .reflect_diffuse(diffuse)
                    .reflect_specular(specular),
            )
        };
        let table = keys(node, &SURFACE, &["reemission", "roughness", "by_angle"])?;
        let mut surface =
            self.reemission(table)?.into_iter().fold(plain(table)?, Surface::reemission);
        if let Some(node) = table.get("roughness") {
            surface = surface.roughness(node.quantity(
                node.dimension().filter(|&d| d == Dimension::ANGLE).unwrap_or(Dimension::NUMBER),
            )?);
        }
        for node in table.optional("by_angle", Node::list)?.unwrap_or_default() {
            let table = keys(node, &SURFACE, &["angle"])?;
            surface =
                surface.at_angle(table.need("angle")?.quantity(Dimension::ANGLE)?, &plain(table)?);
        }
        node.place.blame(surface.validate()).map(|()| surface)
    }

    fn delay(&self, table: Table<'_>) -> Result<Distribution> {
        Ok(table
            .optional("delay", |node| self.distribution(node, Dimension::TIME))?
            .unwrap_or(0.0.into()))
    }

    fn reemission(&self, table: Table<'_>) -> Result<Option<Reemission>> {
        table.optional("reemission", |node| {
            let table = node.table(&["probability", "wavelength", "delay"])?;
            let wavelength = self.distribution(table.need("wavelength")?, Dimension::LENGTH)?;
            Ok(Reemission::new(inline(table.need("probability")?, Dimension::NUMBER)?, wavelength)
                .delay(self.delay(table)?))
        })
    }

    fn scintillation(&self, node: &Node) -> Result<Scintillation> {
        let table = node.table(&["yield", "wavelength", "delay", "birks"])?;
        let per_energy = |dimension: Dimension| dimension.times(Dimension::ENERGY, -1);
        let light_yield = table.need("yield")?;
        demand!(
            light_yield,
            light_yield.dimension().is_some(),
            "write it with its unit, as in \"10000 1/MeV\""
        );
        let wavelength = self.distribution(table.need("wavelength")?, Dimension::LENGTH)?;
        let birks = table.or("birks", 0.0, |node| node.quantity(per_energy(Dimension::LENGTH)))?;
        Ok(Scintillation::new(light_yield.positive(per_energy(Dimension::NUMBER))?, wavelength)
            .delay(self.delay(table)?)
            .birks(birks))
    }

    /// Each property, from its own key or from a column of the `table` file.
    fn spectra<const N: usize>(
        &self,
        table: Table<'_>,
        properties: [(&str, Dimension); N],
    ) -> Result<[Option<Spectrum>; N]> {
        let names = properties.map(|property| property.0);
        let file = table.optional("table", |node| {
            let table = node.table(&["file", "unit"])?;
            let file = table.need("file")?;
            let sheet =
                Sheet::read(&file.path(self.folder)?, &[&["wavelength"], &names[..]].concat());
            Ok((file.place.blame(sheet)?, table))
        })?;
        let mut spectra = [const { None }; N];
        for (spectrum, (name, dimension)) in spectra.iter_mut().zip(properties) {
            *spectrum = table.optional(name, |node| inline(node, dimension))?;
            if let Some((sheet, file)) = file.as_ref().filter(|file| file.0.column(name).is_some())
            {
                table.forbid(&[name], "this is a column of the table too; give it once")?;
                *spectrum = Some(column(sheet, *file, name, dimension)?);
            }
        }
        if let Some((sheet, file)) = &file {
            let has = |wanted: Option<Dimension>| {
                properties
                    .iter()
                    .any(|p| wanted.is_none_or(|d| d == p.1) && sheet.column(p.0).is_some())
            };
            demand!(file, has(None), "the file has none of the columns `{}`", names.join("`, `"));
            if !has(Some(Dimension::LENGTH)) {
                file.forbid(
                    &["unit"],
                    "the file has no column of lengths, and its wavelengths are always in nm",
                )?;
            }
        }
        Ok(spectra)
    }
}

fn keys<'a>(node: &'a Node, properties: &[(&str, Dimension)], more: &[&str]) -> Result<Table<'a>> {
    let names: Vec<&str> = properties.iter().map(|property| property.0).collect();
    node.table(&[&names, &["table"][..], more].concat())
}

/// A name, or a table of the four numbers.
fn matter(node: &Node) -> Result<Matter> {
    if let Ok(name) = node.text() {
        return node.place.blame(Matter::named(name));
    }
    let table = node.table(&["density", "z_over_a", "excitation", "radiation_length"])?;
    Ok(Matter::new(
        table.need("density")?.positive(Dimension::DENSITY)?,
        table.need("z_over_a")?.positive(Dimension::NUMBER)?,
        table.need("excitation")?.positive(Dimension::ENERGY)?,
        table.need("radiation_length")?.positive(Dimension::LENGTH)?,
    ))
}

/// A constant, or a list of pairs of a wavelength and a value.
fn inline(node: &Node, dimension: Dimension) -> Result<Spectrum> {
    let value = |node: &Node| match node.value {
        Value::Float(f64::INFINITY) if dimension == Dimension::LENGTH => Ok(f64::INFINITY),
        _ => node.quantity(dimension),
    };
    let Value::List(pairs) = &node.value else { return value(node).map(Spectrum::from) };
    let pair = |pair: &Node| {
        let pair = pair.components(2..=2)?;
        Ok((pair[0].quantity(Dimension::LENGTH)?, value(&pair[1])?))
    };
    node.place.blame(Spectrum::table(pairs.iter().map(pair).collect::<Result<Vec<_>>>()?))
}

fn column(sheet: &Sheet, file: Table<'_>, name: &str, dimension: Dimension) -> Result<Spectrum> {
    let unit = match dimension {
        Dimension::LENGTH => {
            demand!(
                file,
                file.get("unit").is_some(),
                "`{name}` needs the unit of the file's lengths; add one, such as unit = \"m\""
            );
            file.need("unit")?.unit(dimension)?
        }
        _ => Unit::si(dimension),
    };
    let read = || {
        let (nanometres, wavelengths) = (Unit::parse("nm")?, sheet.need("wavelength")?);
        if let Some(row) = wavelengths.iter().position(|nm| !(1e-3..=1e7).contains(nm)) {
            return Err(sheet.blame(
                row,
                crate::error::invalid!("{} is not a wavelength of light in nm", wavelengths[row]),
            ));
        }
        let rows = wavelengths.iter().zip(sheet.need(name)?);
        Spectrum::table(
            rows.map(|(&wavelength, &value)| (nanometres.to_si(wavelength), unit.to_si(value))),
        )
    };
    file.place.blame(read())
}
