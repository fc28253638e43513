//! Wavelengths as users give them, which may be photon energies.

use crate::case::definition::{Quantity, Value};
use crate::error::{Result, invalid, require};
use crate::io::table::NumericTable;
use crate::photon::SPEED_OF_LIGHT;
use crate::text::figure;
use crate::units::{Dimension, Unit};

/// Planck's constant times the speed of light, which are both exact in SI.
const HC: f64 = 6.626_070_15e-34 * SPEED_OF_LIGHT;

/// The titles of a column that gives them.
pub(super) const SPECTRAL_COLUMNS: [&str; 2] = ["wavelength", "energy"];

pub(super) fn read_wavelength(value: Value<'_, Quantity>) -> Result<f64> {
    match value.dimension() {
        Some(Dimension::ENERGY) => value.positive(Dimension::ENERGY).map(|energy| HC / energy),
        _ => value.quantity(Dimension::LENGTH),
    }
}

/// Those of a table's rows.
pub(super) struct Wavelengths(pub Vec<f64>);

impl Wavelengths {
    pub fn of(numbers: &NumericTable) -> Result<Self> {
        let wavelengths = match numbers.has("energy") {
            true => of_energies(numbers)?,
            false => numbers.measured("wavelength", Unit::parse("nm")?)?,
        };
        // Without a unit, a value below 1 nm is more likely to be in µm or m than to mean X-rays.
        let is_bare = numbers.has("wavelength") && numbers.unit("wavelength").is_none();
        let shortest = if is_bare { 1e-9 } else { 1e-12 };
        if let Some(row) = wavelengths.iter().position(|length| !(shortest..=0.01).contains(length))
        {
            let nanometres = figure(wavelengths[row] * 1e9);
            return Err(numbers.at_row(row, invalid!("{nanometres} nm is not a wavelength of light; put its unit in the header, as in `wavelength (um)`")));
        }
        Ok(Self(wavelengths))
    }

    /// Each with the value of another column.
    pub fn with(&self, numbers: &NumericTable, name: &str, unit: Unit) -> Result<Vec<(f64, f64)>> {
        Ok(self.0.iter().copied().zip(numbers.measured(name, unit)?).collect())
    }
}

fn of_energies(numbers: &NumericTable) -> Result<Vec<f64>> {
    let path = numbers.path().display();
    require!(
        !numbers.has("wavelength"),
        "{path} has both `wavelength` and `energy`; title one \"-\" in `columns`"
    );
    require!(
        numbers.unit("energy").is_some(),
        "{path}: put the unit of `energy` in its title, as in `energy (eV)`"
    );
    Ok(numbers
        .quantity("energy", Dimension::ENERGY, None)?
        .into_iter()
        .map(|own| HC / own)
        .collect())
}
