//! A material's scintillation, under the names of Geant4 11 or of Geant4 10.

use super::properties::Reader;
use crate::error::Result;
use crate::photon::{Distribution, MEV, Scintillation};

/// The names of a component's spectrum, decay time and rise time, and its weight.
type Component = ([String; 3], f64);

fn numbered(own: &Reader<'_>) -> Vec<Component> {
    let component = |number: u32| {
        let names = ["COMPONENT", "TIMECONSTANT", "RISETIME"]
            .map(|own| format!("SCINTILLATION{own}{number}"));
        own.table(&names[0])?;
        Some((
            names,
            own.constant(&format!("SCINTILLATIONYIELD{number}")).unwrap_or((number == 1).into()),
        ))
    };
    (1..=3).filter_map(component).collect()
}

fn fast_and_slow(own: &Reader<'_>) -> Vec<Component> {
    let names = |speed| {
        ["COMPONENT", "TIMECONSTANT", "SCINTILLATIONRISETIME"].map(|own| format!("{speed}{own}"))
    };
    let given = Vec::from_iter(
        ["FAST", "SLOW"].map(names).into_iter().filter(|names| own.table(&names[0]).is_some()),
    );
    let ratio = own.constant("YIELDRATIO").filter(|_| given.len() == 2).unwrap_or(1.0).min(1.0);
    given.into_iter().zip([ratio, 1.0 - ratio]).collect()
}

pub(super) fn read_scintillation(own: &Reader<'_>) -> Result<Option<Scintillation>> {
    let Some(per_mev) = own.constant("SCINTILLATIONYIELD").filter(|&own| own != 0.0) else {
        return Ok(None);
    };
    let components =
        Some(numbered(own)).filter(|all| !all.is_empty()).unwrap_or_else(|| fast_and_slow(own));
    let mut read = Vec::new();
    for ([spectrum, decay, rise], weight) in components {
        let [decay, rise] = [decay, rise].map(|name| own.constant(&name).unwrap_or(0.0) * 1e-9);
        if let Some(table) = own.table(&spectrum).filter(|_| weight != 0.0) {
            let delay = Distribution::decay([(decay, 1.0)]).rise(rise);
            read.push((weight, own.wrap(&spectrum, table.emission())?, delay));
        }
    }
    if read.is_empty() {
        own.warn("it has a SCINTILLATIONYIELD and no SCINTILLATIONCOMPONENT1 with a share of it, so it does not scintillate");
        return Ok(None);
    }
    let scale = own.constant("RESOLUTIONSCALE").unwrap_or(1.0);
    Ok(Some(Scintillation::of_components(per_mev / MEV, read).resolution_scale(scale)))
}
