//! `[material.*]`: the bulk optical properties of a medium.

use serde_json::json;

use super::arrays::Variables;
use super::coefficients::{MaterialColumns, read_material_columns};
use super::distribution::{Distribution, read_distribution};
use super::spectra::{
    Property, Reemission, Spectrum, SpectrumForm, is_yaml, read_delay, read_property,
    read_reemission, read_spectrum,
};
use crate::Formula;
use crate::case::context::{Context, Input, TableFile};
use crate::case::definition::{Pairs, Quantity, Table, Value, either, table, text_kind};
use crate::error::Result;
use crate::gdml::Gdml;
use crate::photon::{self, OpticalConstants, PhaseFunction};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// A medium that light travels through.
    Material as "material" {
        /// The refractive index, as a number, a table by wavelength or a formula.
        optional refractive_index: Spectrum,
        /// The mean free path for absorption.
        optional absorption_length: Spectrum,
        /// The mean free path for Rayleigh scattering.
        optional rayleigh_length: Spectrum,
        /// A file with these three by wavelength, or with `n`, `k`, `mua`, `mus`, `musp` and `g`.
        optional table: TableFile,
        /// The group velocity, which by default follows from the refractive index.
        optional group_velocity: Spectrum,
        /// Whether it has no refractive index, so that its surface absorbs the light that would enter.
        optional opaque: bool = false,
        /// The scattering of a turbid medium.
        optional scattering: Scattering,
        /// The side of the cells on which its formulas are evaluated.
        optional cell: Quantity,
        /// Wavelength shifting of the absorbed light.
        optional reemission: Reemission,
        /// Scintillation light from charged particles.
        optional scintillation: Scintillation,
        /// The matter that sets the stopping power and the multiple scattering of a gun's
        /// particles.
        optional matter: MatterChoice,
        /// Whether it changes only the given keys of the GDML file's material of this name.
        optional amend: bool = false,
    }
}

table! {
    /// The scattering of a turbid medium.
    Scattering as "scattering" {
        /// The mean free path for scattering.
        optional length: Spectrum,
        /// The anisotropy of the Henyey-Greenstein phase function. The default is 0.
        optional g: Spectrum,
        /// A second, backward lobe of that phase function, as in Geant4's Mie scattering.
        optional backward: BackwardLobe,
        /// A tabulated phase function, as pairs of an angle and the density per solid angle.
        optional phase: Pairs,
    }
}

table! {
    /// The backward lobe of a two-term Henyey-Greenstein phase function.
    BackwardLobe as "backward_lobe" {
        /// Its mean cosine, measured from the backward direction.
        required g: Quantity,
        /// Its share of the scatterings.
        required share: Quantity,
    }
}

table! {
    /// One of several components of scintillation light.
    Component as "component" {
        /// Its relative weight.
        required share: Quantity,
        /// Its emission spectrum.
        required wavelength: Distribution,
        /// The delay before its emission.
        optional delay: Distribution,
    }
}

table! {
    /// Scintillation light from the energy that charged particles deposit.
    Scintillation as "scintillation" {
        /// The light yield in photons per energy, such as "10000 1/MeV".
        required light_yield as "yield": Quantity,
        /// The emission spectrum.
        optional wavelength: Distribution,
        /// The delay before the emission.
        optional delay: Distribution,
        /// Components with spectra of their own, in place of those two keys.
        optional components: [Component],
        /// The width of the number of photons, over that of a Poisson distribution.
        optional resolution_scale: Quantity = 1.0,
        /// The constant of Birks' law, such as "0.126 mm/MeV".
        optional birks: Quantity = 0.0,
    }
}

table! {
    /// The properties of a medium that slow and scatter charged particles.
    Matter as "matter" {
        /// The mass per volume.
        required density: Quantity,
        /// The electrons per nucleon, Z/A.
        required z_over_a: Quantity,
        /// The mean excitation energy.
        required excitation: Quantity,
        /// The radiation length, as a length.
        required radiation_length: Quantity,
    }
}

text_kind! {
    /// The name of a built-in [`Matter`], such as `water`.
    MatterName, json!({ "enum": Vec::from_iter(photon::Matter::names()) })
}

either! {
    /// A [`MatterName`] or a [`Matter`].
    MatterChoice, MatterForm { Name(MatterName), Properties(Matter) }
}

pub(super) fn read_material(
    context: &Context<'_>,
    name: &str,
    value: Value<'_, Material>,
    variables: &Variables,
    gdml: Option<&Gdml>,
) -> Result<photon::Material> {
    let table = value.table()?;
    let properties = [
        (table.refractive_index(), Dimension::NUMBER),
        (table.absorption_length(), Dimension::LENGTH),
        (table.rayleigh_length(), Dimension::LENGTH),
    ];
    let formula = |(key, dimension): Property<'_>| {
        key.read(|value| varying(value, dimension, variables)).map(Option::flatten)
    };
    let (index_formula, absorption_formula) = (formula(properties[0])?, formula(properties[1])?);
    let columns = table.table().read(|file| read_file(context, file.table()?, properties))?;
    let mut columns = columns.unwrap_or_default();
    let mut spectra = std::mem::take(&mut columns.properties);
    let is_formula = [index_formula.is_some(), absorption_formula.is_some(), false];
    for ((spectrum, property), is_formula) in spectra.iter_mut().zip(properties).zip(is_formula) {
        if spectrum.is_some() || !is_formula {
            *spectrum = read_property(property, spectrum.take())?;
        }
    }
    let [index, absorption, rayleigh] = spectra;
    let typical_index = index_formula.as_ref().map(|formula| {
        variables.typical(formula).filter(|index| (0.5..10.0).contains(index)).unwrap_or(1.0)
    });
    let index = typical_index.map(photon::Spectrum::from).or(index);
    let mut material = start_material(name, table, index, gdml)?;
    material = absorption.into_iter().fold(material, photon::Material::absorption_length);
    material = rayleigh.into_iter().fold(material, photon::Material::rayleigh_length);
    if let Some(velocity) = table.group_velocity().get() {
        material = material.group_velocity(read_spectrum(velocity, Dimension::SPEED)?);
    }
    if let Some(formula) = index_formula {
        material = material.index_formula(formula);
    }
    if let Some(length) = absorption_formula {
        material = material.absorption_formula(length.inverse());
    }
    if let Some(cell) = table.cell().get() {
        material = material.cell(cell.positive(Dimension::LENGTH)?);
    }
    material = add_scattering(material, table, columns, variables)?;
    if let Some(reemission) = table.reemission().get() {
        material = material.reemission(read_reemission(context, reemission)?);
    }
    if let Some(scintillation) = table.scintillation().table()? {
        material = material.scintillation(read_scintillation(context, scintillation)?);
    }
    if let Some(matter) = table.matter().get() {
        material = material.matter(read_matter(matter)?);
    }
    value.location.wrap(material.validate()).map(|()| material)
}

/// A clear or an opaque material, or the one of the GDML file that it amends.
fn start_material(
    name: &str,
    table: Table<'_, Material>,
    index: Option<photon::Spectrum>,
    gdml: Option<&Gdml>,
) -> Result<photon::Material> {
    if table.opaque().value(Value::boolean)? {
        return table
            .allow_only("an opaque material", &["opaque", "matter"])
            .map(|()| photon::Material::opaque(name));
    }
    if table.amend().value(Value::boolean)? {
        let gdml = gdml.ok_or_else(|| table.location.error("there is no `gdml` file to amend"))?;
        let material = table.location.wrap(gdml.material(name))?;
        return Ok(index.into_iter().fold(material, photon::Material::refractive_index));
    }
    let is_in_file = gdml.is_some_and(|own| own.has_material(name));
    let remedy = if is_in_file {
        ", or keep the GDML file's other properties with `amend = true`"
    } else {
        ""
    };
    let missing =
        || table.location.error(format_args!("`refractive_index` is missing; add it{remedy}"));
    Ok(photon::Material::new(name, index.ok_or_else(missing)?))
}

/// The value, if it is a formula of position or of fields.
fn varying(
    value: Value<'_, Spectrum>,
    dimension: Dimension,
    variables: &Variables,
) -> Result<Option<Formula>> {
    let formula = match value.form() {
        SpectrumForm::Constant(value) if value.text().is_ok() => {
            value.formula(dimension, &variables.names())?
        }
        SpectrumForm::Constant(_) | SpectrumForm::Tabulated(_) => return Ok(None),
    };
    Ok(formula.constant().is_none().then_some(formula))
}

fn read_file(
    context: &Context<'_>,
    table: Table<'_, TableFile>,
    properties: [Property<'_>; 3],
) -> Result<MaterialColumns> {
    let file = table.file()?;
    let path = match is_yaml(file).then(|| context.input(file)).transpose()? {
        Some(Input::File(path)) => path,
        Some(Input::Memory(_)) | None => return read_material_columns(context, table),
    };
    table.unit().forbid("a file of refractiveindex.info is always in µm")?;
    table.columns().forbid("a file of refractiveindex.info says what it holds")?;
    let constants =
        context.once(file.location, || file.location.wrap(OpticalConstants::read(&path)))?;
    let mut spectra = [constants.refractive_index, constants.absorption_length, None];
    // The user cannot choose the columns of such a file, so a key overrides a column.
    for (spectrum, (key, _)) in spectra.iter_mut().zip(properties) {
        spectrum.take_if(|_| key.is_given());
    }
    require_at!(
        file,
        spectra.iter().any(Option::is_some),
        "the material's keys override every property in this file"
    );
    Ok(MaterialColumns { properties: spectra, ..MaterialColumns::default() })
}

/// From its key `scattering`, and from the columns of its file.
fn add_scattering(
    material: photon::Material,
    outer: Table<'_, Material>,
    MaterialColumns { scattering, anisotropy, .. }: MaterialColumns,
    variables: &Variables,
) -> Result<photon::Material> {
    let table = outer.scattering().table()?;
    let given = table.map(|own| read_property((own.g(), Dimension::NUMBER), anisotropy.clone()));
    let anisotropy = given.unwrap_or(Ok(anisotropy))?;
    let phase = table.map_or(Ok(None), |own| read_phase(own, anisotropy.as_ref()))?;
    let has_anisotropy = anisotropy.is_some() || phase.is_some();
    let g = |at| match &phase {
        Some(phase) => phase.mean_cosine(),
        None => anisotropy.as_ref().map_or(0.0, |own| own.at(at)),
    };
    let (length, formula) = match (scattering, table) {
        (Some(column), _) => {
            table.iter().try_for_each(|own| {
                own.length().forbid("this is a column of the table too; give it once")
            })?;
            require_at!(
                outer,
                has_anisotropy || column.is_reduced,
                "the file gives `mus` without `g`; add that, as in scattering.g = 0.9"
            );
            (outer.location.wrap(column.lengths(g))?, None)
        }
        (None, Some(table)) => match varying(table.length().need()?, Dimension::LENGTH, variables)?
        {
            Some(formula) => (f64::INFINITY.into(), Some(formula.inverse())),
            None => (read_spectrum(table.length().need()?, Dimension::LENGTH)?, None),
        },
        (None, None) => {
            require_at!(
                outer,
                !has_anisotropy,
                "the file gives `g` without `mus`; add that, or a `scattering.length`"
            );
            return Ok(material);
        }
    };
    let material = match phase {
        Some(phase) => material.scattering(length, phase),
        None => material.scattering_with_anisotropy(length, anisotropy.unwrap_or(0.0.into())),
    };
    Ok(formula.into_iter().fold(material, photon::Material::scattering_formula))
}

/// The phase function, unless it is a single Henyey-Greenstein one.
fn read_phase(
    table: Table<'_, Scattering>,
    anisotropy: Option<&photon::Spectrum>,
) -> Result<Option<PhaseFunction>> {
    if let Some(rows) = table.phase().get() {
        table.g().forbid("give `g` or a `phase` table, not both")?;
        require_at!(rows, anisotropy.is_none(), "give a column `g` or a `phase` table, not both");
        table.backward().forbid("give `backward` or a `phase` table, not both")?;
        return Ok(Some(PhaseFunction::Table(
            rows.each(|row| row.pair(Dimension::ANGLE, Dimension::NUMBER))?,
        )));
    }
    if anisotropy.is_none() {
        table.g().note_default(|| json!(0.0));
    }
    let Some(lobe) = table.backward().table()? else { return Ok(None) };
    let forward = anisotropy.map_or(Some(0.0), photon::Spectrum::constant);
    let forward =
        forward.ok_or_else(|| lobe.location.error("with a backward lobe, `g` is one number"))?;
    let number = |value: Value<'_, Quantity>| value.quantity(Dimension::NUMBER);
    Ok(Some(PhaseFunction::TwoTerm {
        forward,
        backward: number(lobe.g()?)?,
        backward_share: number(lobe.share()?)?,
    }))
}

fn read_scintillation(
    context: &Context<'_>,
    table: Table<'_, Scintillation>,
) -> Result<photon::Scintillation> {
    let per_energy = |dimension: Dimension| dimension.times(Dimension::ENERGY, -1);
    let light_yield = table.light_yield()?;
    require_at!(
        light_yield,
        light_yield.dimension().is_some(),
        "write it with its unit, as in \"10000 1/MeV\""
    );
    let component = |share, wavelength, delay| {
        Ok((
            share,
            read_distribution(context, wavelength, Dimension::LENGTH)?,
            read_delay(context, delay)?,
        ))
    };
    let components = match table.components().get() {
        Some(list) => {
            let reason = "give this for each of the `components`";
            table.wavelength().forbid(reason).and(table.delay().forbid(reason))?;
            list.each(|own| {
                let own = own.table()?;
                component(own.share()?.quantity(Dimension::NUMBER)?, own.wavelength()?, own.delay())
            })?
        }
        None => vec![component(1.0, table.wavelength().need()?, table.delay())?],
    };
    let birks = table.birks().value(|birks| birks.quantity(per_energy(Dimension::LENGTH)))?;
    let light_yield = light_yield.positive(per_energy(Dimension::NUMBER))?;
    let scale = table.resolution_scale().value(|own| own.quantity(Dimension::NUMBER))?;
    Ok(photon::Scintillation::of_components(light_yield, components)
        .birks(birks)
        .resolution_scale(scale))
}

fn read_matter(value: Value<'_, MatterChoice>) -> Result<photon::Matter> {
    let table = match value.form() {
        MatterForm::Name(name) => {
            let name = name.name_or_table()?;
            return value.location.wrap(photon::Matter::named(name));
        }
        MatterForm::Properties(table) => table.table()?,
    };
    Ok(photon::Matter::new(
        table.density()?.positive(Dimension::DENSITY)?,
        table.z_over_a()?.positive(Dimension::NUMBER)?,
        table.excitation()?.positive(Dimension::ENERGY)?,
        table.radiation_length()?.positive(Dimension::LENGTH)?,
    ))
}
