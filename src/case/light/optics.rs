//! `[material.*]` and `[surface.*]`.

use crate::Formula;
use crate::case::Context;
use crate::case::document::{Node, Value};
use crate::case::values::{Table, demand};
use crate::error::{Result, invalid};
use crate::io::input;
use crate::io::sheet::{Expected, Sheet};
use crate::photon::{
    Distribution, Material, Matter, OpticalConstants, PhaseFunction, Reemission, Scintillation,
    Spectrum, Surface,
};
use crate::text::figure;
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
        let table = keys(
            node,
            &MATERIAL,
            &["scattering", "cell", "reemission", "scintillation", "matter"],
        )?;
        let index_formula = self.varying(table.get("refractive_index"), Dimension::NUMBER)?;
        let absorption_formula = self.varying(table.get("absorption_length"), Dimension::LENGTH)?;
        let [index, absorption, rayleigh] = self.spectra(
            table,
            MATERIAL,
            &[("refractive_index", &index_formula), ("absorption_length", &absorption_formula)],
        )?;
        let index =
            index_formula.as_ref().map(|formula| self.typical_index(formula).into()).or(index);
        let index =
            index.ok_or_else(|| node.place.fault("`refractive_index` is missing; add it"))?;
        let never = || f64::INFINITY.into();
        let material = Material::new(name, index)
            .absorption_length(absorption.unwrap_or_else(never))
            .rayleigh_length(rayleigh.unwrap_or_else(never));
        let material = index_formula.into_iter().fold(material, Material::index_formula);
        let material = absorption_formula
            .iter()
            .map(Formula::inverse)
            .fold(material, Material::absorption_formula);
        let material = table
            .optional("cell", |node| node.positive(Dimension::LENGTH))?
            .into_iter()
            .fold(material, Material::cell);
        let material = table
            .get("scattering")
            .into_iter()
            .try_fold(material, |material, node| self.scattering(material, node))?;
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
                self.spectra(table, SURFACE, &[])?.map(|s| s.unwrap_or(0.0.into()));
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

    /// The value, if it is a formula of place or of fields.
    fn varying(&self, node: Option<&Node>, dimension: Dimension) -> Result<Option<Formula>> {
        let names: Vec<&str> = self.fields.iter().map(|field| field.0.as_str()).collect();
        let formula = node
            .filter(|node| node.text().is_ok())
            .map(|node| node.formula(dimension, &names))
            .transpose()?;
        Ok(formula.filter(|formula| formula.constant().is_none()))
    }

    fn typical_index(&self, formula: &Formula) -> f64 {
        let typical = |name: &str| {
            (0.0, self.fields.iter().find(|field| field.0 == name).map_or(0.0, |field| field.1))
        };
        formula
            .remapped(typical)
            .constant()
            .filter(|index| (0.5..10.0).contains(index))
            .unwrap_or(1.0)
    }

    fn scattering(&self, material: Material, node: &Node) -> Result<Material> {
        let table = node.table(&["length", "g", "phase"])?;
        let phase = match table.optional("phase", Node::list)? {
            Some(points) => {
                table.forbid(&["g"], "give `g` or a `phase` table, not both")?;
                let point = |node: &Node| {
                    node.components(2..=2).and_then(|p| {
                        Ok((p[0].quantity(Dimension::ANGLE)?, p[1].quantity(Dimension::NUMBER)?))
                    })
                };
                PhaseFunction::Table(points.iter().map(point).collect::<Result<_>>()?)
            }
            None => PhaseFunction::HenyeyGreenstein(
                table.or("g", 0.0, |node| node.quantity(Dimension::NUMBER))?,
            ),
        };
        Ok(match self.varying(table.get("length"), Dimension::LENGTH)? {
            Some(length) => {
                material.scattering(f64::INFINITY, phase).scattering_formula(length.inverse())
            }
            None => material.scattering(inline(table.need("length")?, Dimension::LENGTH)?, phase),
        })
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

    /// Each property, from its own key or from a column of the `table` file, unless it is among
    /// the `formulas`.
    fn spectra<const N: usize>(
        &self,
        table: Table<'_>,
        properties: [(&str, Dimension); N],
        formulas: &[(&str, &Option<Formula>)],
    ) -> Result<[Option<Spectrum>; N]> {
        let listed = table.optional("table", |node| self.listed(node, properties, table))?;
        let mut spectra = listed.unwrap_or([const { None }; N]);
        for (spectrum, (name, dimension)) in spectra.iter_mut().zip(properties) {
            if spectrum.is_some() {
                table.forbid(&[name], "this is a column of the table too; give it once")?;
            } else if !formulas.iter().any(|formula| formula.0 == name && formula.1.is_some()) {
                *spectrum = table.optional(name, |node| inline(node, dimension))?;
            }
        }
        Ok(spectra)
    }

    /// The properties in the file that a material or a surface, the `owner`, names.
    fn listed<const N: usize>(
        &self,
        node: &Node,
        properties: [(&str, Dimension); N],
        owner: Table<'_>,
    ) -> Result<[Option<Spectrum>; N]> {
        let (table, names) = (node.table(&["file", "unit"])?, properties.map(|own| own.0));
        let (file, mut spectra) = (table.need("file")?, [const { None }; N]);
        let path = self.file(file)?;
        if ["yml", "yaml"].contains(&input::extension(&path).as_str()) {
            demand!(
                file,
                names[0] == MATERIAL[0].0,
                "a file of refractiveindex.info is for a material"
            );
            table.forbid(&["unit"], "a file of refractiveindex.info is always in µm")?;
            let constants = file.place.blame(OpticalConstants::read(&path))?;
            // Its user cannot choose its columns, so a key takes the place of one.
            let own = [constants.refractive_index, constants.absorption_length];
            for ((spectrum, own), name) in spectra.iter_mut().zip(own).zip(names) {
                *spectrum = own.filter(|_| owner.get(name).is_none());
            }
            demand!(
                file,
                spectra.iter().any(Option::is_some),
                "the material's keys replace all that this file has"
            );
            return Ok(spectra);
        }
        let sheet = self.sheet(file, Expected::columns(&[&["wavelength"], &names[..]].concat()))?;
        demand!(
            file,
            names.iter().any(|name| sheet.has(name)),
            "the file has none of the columns `{}`",
            names.join("`, `")
        );
        let lengths = properties.iter().filter(|own| own.1 == Dimension::LENGTH).map(|own| own.0);
        let length = table.length_unit(&sheet, &lengths.collect::<Vec<_>>())?;
        for (spectrum, (name, dimension)) in spectra.iter_mut().zip(properties) {
            let unit = if dimension == Dimension::LENGTH { length } else { Unit::si(dimension) };
            *spectrum = file
                .place
                .blame(sheet.has(name).then(|| column(&sheet, name, unit)).transpose())?;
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

fn column(sheet: &Sheet, name: &str, unit: Unit) -> Result<Spectrum> {
    let wavelengths = sheet.measured("wavelength", Unit::parse("nm")?)?;
    // Below the X-rays, it is more likely that the numbers are µm or m.
    let shortest = if sheet.unit("wavelength").is_some() { 1e-12 } else { 1e-9 };
    if let Some(row) = wavelengths.iter().position(|length| !(shortest..=0.01).contains(length)) {
        let nanometres = figure(wavelengths[row] * 1e9);
        return Err(sheet.blame(row, invalid!("{nanometres} nm is not a wavelength of light; put its unit in the header, as in `wavelength (um)`")));
    }
    let table = Spectrum::table(wavelengths.into_iter().zip(sheet.measured(name, unit)?));
    table.map_err(|error| error.within(sheet.path().display()))
}
