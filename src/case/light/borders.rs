//! `[border.*]`: surfaces that act one way, between two bodies.

use super::scene::Optics;
use crate::case::body::BodyGeometry;
use crate::case::definition::{Key, Value, table};
use crate::error::Result;
use crate::gdml::hint;
use crate::photon::{self, Solid};
use crate::setup::require_at;

table! {
    /// A surface for the photons that go from one body into another.
    Border as "border" {
        /// The name of the body that they leave, which by default is the medium around all bodies.
        optional from: String,
        /// The name of the body that they enter, with the same default.
        optional to: String,
        /// The name of the surface.
        required surface: String,
    }
}

pub(super) fn read_border(
    value: Value<'_, Border>,
    optics: &Optics<'_>,
    bodies: &[BodyGeometry<'_>],
) -> Result<photon::Border> {
    let table = value.table()?;
    require_at!(
        table,
        table.from().is_given() || table.to().is_given(),
        "a border needs `from`, `to` or both"
    );
    let volumes = optics.gdml.as_ref().map_or(&[][..], |own| own.volumes());
    let of_volumes = volumes.iter().map(|own| (own.name(), own.placements().len()));
    let of_case = bodies.iter().map(|own| (own.name, own.placements.as_ref().map_or(1, Vec::len)));
    let all = Vec::from_iter(of_volumes.chain(of_case));
    let solids = |key: Key<'_, String>| {
        let Some(value) = key.get() else {
            require_at!(
                table,
                volumes.is_empty(),
                "`{}` is missing; in a GDML world, name both volumes",
                key.name
            );
            return Ok(vec![None]);
        };
        let name = value.text()?;
        let named = all.iter().enumerate().filter(|own| own.1.0 == name);
        let solids = Vec::from_iter(
            named.flat_map(|(body, own)| (0..own.1).map(move |n| Some(Solid::new(body, n)))),
        );
        require_at!(
            value,
            !solids.is_empty(),
            "there is no body `{name}`; {}",
            hint(name, all.iter().map(|own| own.0))
        );
        Ok(solids)
    };
    Ok(photon::Border::new(
        solids(table.from())?,
        solids(table.to())?,
        &optics.surface(table.surface()?)?,
    ))
}
