//! The chances that a boundary reflects, transmits or detects, with the meanings that Geant4 gives
//! them.

use super::definition::Surface;
use super::model::{Compiled, Property, SurfaceModel, SurfaceParameter, SurfaceRole};
use crate::error::{Result, require};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "reflectivity",
    kernel: "photon/optics/surface/reflectivity.cl",
    role: SurfaceRole::Reflectivity,
    parameters: &["uint chances"],
    compiled: Compiled::IfUsed,
};

/// The lanes of its table.
const REFLECTIVITY: usize = 0;
const TRANSMITTANCE: usize = 1;
const EFFICIENCY: usize = 2;

impl Surface {
    /// Sets the chance that a metal or a paint reflects a photon, or that a dielectric lets it go
    /// on to Fresnel's equations. The default is 1.
    pub fn reflectivity(self, chance: impl Into<Spectrum>) -> Self {
        self.with_chance(REFLECTIVITY, chance.into())
    }

    /// Sets the chance that a photon passes unbent. The default is 0. The photons that are neither
    /// reflected nor transmitted are absorbed.
    pub fn transmittance(self, chance: impl Into<Spectrum>) -> Self {
        self.with_chance(TRANSMITTANCE, chance.into())
    }

    /// Sets the share of the absorbed photons that is detected. The default is 0.
    pub fn efficiency(self, share: impl Into<Spectrum>) -> Self {
        self.with_chance(EFFICIENCY, share.into())
    }

    fn with_chance(self, lane: usize, values: Spectrum) -> Self {
        let defaults = [("reflectivity", 1.0), ("transmittance", 0.0), ("efficiency", 0.0)];
        let mut chances = match self.properties_of(&MODEL) {
            [] => defaults.map(|(label, value)| Property::probability(label, value)).to_vec(),
            given => given.to_vec(),
        };
        chances[lane].values = values;
        self.with_parameters(&MODEL, vec![SurfaceParameter::Spectra(chances)])
    }

    fn differs(&self, lane: usize, default: f64) -> bool {
        self.properties_of(&MODEL).get(lane).is_some_and(|own| !own.values.is_always(default))
    }

    pub(super) fn has_transmittance(&self) -> bool {
        self.differs(TRANSMITTANCE, 0.0)
    }

    /// Whether it absorbs some photons and detects some of those.
    pub(super) fn has_efficiency(&self) -> bool {
        self.differs(EFFICIENCY, 0.0)
            && (self.differs(REFLECTIVITY, 1.0) || self.has_complex_index())
    }

    pub(super) fn check_reflectivity(&self) -> Result<()> {
        require!(
            !(self.has_complex_index() && self.differs(REFLECTIVITY, 1.0)),
            "give it a reflectivity or a complex index, not both"
        );
        Ok(())
    }
}
