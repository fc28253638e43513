//! `gdml`: a detector from a GDML file, and what the case changes in it.

use std::collections::BTreeMap;

use crate::case::context::{Context, Input, wrong_data};
use crate::case::definition::{Key, Named, Quantity, Table, Value, table, words};
use crate::error::Result;
use crate::gdml::{self, WlsDelay};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// A detector from Geant4.
    Gdml as "gdml" {
        /// The GDML file.
        required file: String,
        /// The volumes that detect every photon which enters them.
        optional detect: [String],
        /// Birks's constant of some of its scintillators, for which GDML has no place.
        optional birks: {Quantity},
        /// Whether its wavelength shifters delay light by exactly their time constant, as by
        /// default, or exponentially.
        optional wls_delay: WlsDelay = WlsDelay::Delta,
    }
}

words!(impl WlsDelay { Delta = "delta", Exponential = "exponential" });

/// The detector without the case's materials and surfaces, with its table.
pub(in crate::case) struct Detector<'a> {
    pub table: Table<'a, Gdml>,
    pub gdml: gdml::Gdml,
}

impl<'a> Detector<'a> {
    pub fn read(context: &Context<'_>, value: Value<'a, Gdml>) -> Result<Self> {
        let table = value.table()?;
        let file = table.file()?;
        let path = match context.input(file)? {
            Input::File(path) => path,
            Input::Memory(data) => return Err(wrong_data(file.location, data, "a GDML file")),
        };
        let mut gdml =
            context.once(file.location, || file.location.wrap(gdml::Gdml::read(&path)))?;
        context.notes.borrow_mut().files.extend_from_slice(gdml.files());
        for name in table.detect().read(Value::list)?.unwrap_or_default() {
            gdml = name.location.wrap(gdml.detect(name.text()?))?;
        }
        describe(context, &gdml);
        Ok(Self { table, gdml: gdml.wls_delay(table.wls_delay().word()?) })
    }
}

fn describe(context: &Context<'_>, gdml: &gdml::Gdml) {
    let (volumes, mut tagged) = (gdml.volumes(), BTreeMap::new());
    let placements: usize = volumes.iter().map(|own| own.placements().len()).sum();
    let world = volumes[0].name();
    context.fact(
        "gdml",
        format!("{} volumes with {placements} placements, in the world `{world}`", volumes.len()),
    );
    tagged.extend(volumes.iter().filter_map(|own| Some((own.name(), own.sensitive_detector()?))));
    if !tagged.is_empty() {
        let tags = Vec::from_iter(tagged.iter().map(|(name, value)| format!("`{name}` ({value})")));
        let hint = "a tag detects nothing, but a surface's EFFICIENCY or `gdml.detect` does";
        context.fact("SensDet", format!("{}; {hint}", tags.join(", ")));
    }
}

/// Gives scintillators their Birks's constants.
pub(super) fn with_birks(
    mut gdml: gdml::Gdml,
    constants: Key<'_, Named<Quantity>>,
) -> Result<gdml::Gdml> {
    for (name, value) in constants.each(|name, value| Ok((name, value)))? {
        let material = value.location.wrap(gdml.material(name))?;
        require_at!(value, material.scintillates(), "this material does not scintillate");
        let material =
            material.birks(value.quantity(Dimension::LENGTH.times(Dimension::ENERGY, -1))?);
        value.location.wrap(material.validate())?;
        gdml = gdml.with_material(name, material)?;
    }
    Ok(gdml)
}
