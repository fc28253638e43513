//! `[surface.*]`: the optical surfaces of bodies.

use super::spectra::{Reemission, Spectrum, is_yaml, read_columns, read_property, read_reemission};
use crate::case::context::{Context, TableFile};
use crate::case::definition::{Key, Quantity, Value, table};
use crate::error::Result;
use crate::photon;
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// An optical surface. The remaining probability goes to the Fresnel interface between the
    /// materials.
    Surface as "surface" {
        /// The probability of detection, such as a PMT's quantum efficiency.
        optional detect: Spectrum,
        /// The probability of absorption.
        optional absorb: Spectrum,
        /// The probability of diffuse (Lambertian) reflection.
        optional reflect_diffuse: Spectrum,
        /// The probability of specular reflection.
        optional reflect_specular: Spectrum,
        /// A file with these four by wavelength.
        optional table: TableFile,
        /// Wavelength shifting at the surface.
        optional reemission: Reemission,
        /// The standard deviation of its microfacets' slopes.
        optional roughness: Quantity,
        /// The probabilities by the angle of incidence.
        optional by_angle: [Angled],
    }
}

table! {
    /// A surface's probabilities at one angle of incidence.
    Angled as "angled" {
        /// The angle from the normal.
        required angle: Quantity,
        /// The probability of detection, such as a PMT's quantum efficiency.
        optional detect: Spectrum,
        /// The probability of absorption.
        optional absorb: Spectrum,
        /// The probability of diffuse (Lambertian) reflection.
        optional reflect_diffuse: Spectrum,
        /// The probability of specular reflection.
        optional reflect_specular: Spectrum,
        /// A file with these four by wavelength.
        optional table: TableFile,
    }
}

/// Reads the keys that both tables have.
macro_rules! probabilities {
    ($context:expr, $name:expr, $table:expr) => {{
        let table = $table;
        let keys =
            [table.detect(), table.absorb(), table.reflect_diffuse(), table.reflect_specular()];
        read_probabilities($context, $name, keys, table.table())
    }};
}

pub(super) fn read_surface(
    context: &Context<'_>,
    name: &str,
    value: Value<'_, Surface>,
) -> Result<photon::Surface> {
    let table = value.table()?;
    let reemission = table.reemission().read(|value| read_reemission(context, value))?;
    let plain = probabilities!(context, name, table)?;
    let mut surface = reemission.into_iter().fold(plain, photon::Surface::reemission);
    if let Some(slope) = table.roughness().get() {
        let as_angle = slope.dimension().filter(|&own| own == Dimension::ANGLE);
        surface = surface.roughness(slope.quantity(as_angle.unwrap_or(Dimension::NUMBER))?);
    }
    for item in table.by_angle().read(Value::list)?.unwrap_or_default() {
        let table = item.table()?;
        let angle = table.angle()?.quantity(Dimension::ANGLE)?;
        surface = surface.at_angle(angle, &probabilities!(context, name, table)?);
    }
    value.location.wrap(surface.validate()).map(|()| surface)
}

fn read_probabilities(
    context: &Context<'_>,
    name: &str,
    keys: [Key<'_, Spectrum>; 4],
    file: Key<'_, TableFile>,
) -> Result<photon::Surface> {
    let properties = keys.map(|key| (key, Dimension::NUMBER));
    let columns = file.read(|value| {
        let (table, reason) = (value.table()?, "a file of refractiveindex.info is for a material");
        require_at!(table.file()?, !is_yaml(table.file()?), "{reason}");
        read_columns(context, table, properties)
    })?;
    let mut spectra = columns.unwrap_or_default();
    for (spectrum, property) in spectra.iter_mut().zip(properties) {
        *spectrum = read_property(property, spectrum.take())?;
    }
    let [detect, absorb, diffuse, specular] = spectra.map(|own| own.unwrap_or(0.0.into()));
    Ok(photon::Surface::new(name)
        .detect(detect)
        .absorb(absorb)
        .reflect_diffuse(diffuse)
        .reflect_specular(specular))
}
