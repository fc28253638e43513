//! The range of wavelengths that all of a scene's tables cover.

use super::distribution::Distribution;
use super::spectrum::{nanometres, require_wavelength};
use crate::error::{Result, invalid, require};

/// Each limit comes with the name of the material or the surface that sets it.
pub(in crate::photon) struct WavelengthCoverage {
    /// The shortest and the longest wavelength that are in all tables.
    pub ends: [(f64, String); 2],
    /// The intervals that have no group velocity, if group timing is used.
    pub steep: Vec<([f64; 2], String)>,
}

impl WavelengthCoverage {
    /// The bounded form of a distribution of wavelengths, or an error if the tables do not cover
    /// it.
    pub fn admit(&self, wavelengths: &Distribution) -> Result<Distribution> {
        let bounded = wavelengths.as_wavelengths()?;
        self.require(bounded.bounds()).map(|()| bounded)
    }

    pub fn require(&self, [from, to]: [f64; 2]) -> Result<()> {
        require_wavelength(from).and(require_wavelength(to))?;
        let [(shortest, first), (longest, last)] = &self.ends;
        require!(
            from as f32 >= *shortest as f32,
            "{} is beyond the table of {first}, which starts at {}",
            nanometres(from),
            nanometres(*shortest)
        );
        require!(
            to as f32 <= *longest as f32,
            "{} is beyond the table of {last}, which ends at {}",
            nanometres(to),
            nanometres(*longest)
        );
        match self.steep.iter().find(|(ends, _)| from < ends[1] && to >= ends[0]) {
            Some((ends, name)) => Err(invalid!(
                "the index of {name} rises so steeply after {} that it has no group velocity; use phase timing",
                nanometres(ends[0])
            )),
            None => Ok(()),
        }
    }
}
