//! A material or a surface, as the rows of its optical tables.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::features::NEVER;
use super::material::Material;
use super::spectrum::Spectrum;
use super::surface::Surface;
use super::timing::Timing;

/// Four values at the start and at the end of an interval.
pub(super) type TableRow = [[f32; 4]; 2];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OpticalEntry<'a> {
    Material(&'a Material),
    Surface(&'a Surface),
}

impl<'a> OpticalEntry<'a> {
    pub fn title(self) -> String {
        match self {
            Self::Material(material) => format!("material `{}`", material.name),
            Self::Surface(surface) => format!("surface `{}`", surface.name),
        }
    }

    pub fn spectra(self) -> Vec<&'a Spectrum> {
        match self {
            Self::Material(material) => material
                .spectra()
                .into_iter()
                .chain([&material.scattering_length])
                .chain(material.reemission.as_ref().map(|r| &r.probability))
                .collect(),
            Self::Surface(surface) => surface.spectra().collect(),
        }
    }

    /// A hash that equal entries share. It tells apart most that differ, even under one name.
    pub fn fingerprint(self) -> u64 {
        let mut hasher = DefaultHasher::new();
        match self {
            Self::Material(material) => material.name.hash(&mut hasher),
            Self::Surface(surface) => surface.name.hash(&mut hasher),
        }
        self.spectra().iter().for_each(|spectrum| spectrum.hash_into(&mut hasher));
        hasher.finish()
    }

    /// Whether it has no group velocity between these wavelengths.
    pub fn is_steep(self, ends: [f64; 2]) -> bool {
        matches!(self, Self::Material(material) if group_index(material, ends).is_none())
    }

    /// A material's second table holds its re-emission probability and its length of scattering by
    /// the phase function. A surface has the same number of tables for each of its angles.
    pub fn tables(self) -> usize {
        match self {
            Self::Material(_) => 2,
            Self::Surface(surface) => surface.table_count(),
        }
    }

    pub fn row(self, table: usize, ends: [f64; 2], timing: Timing) -> TableRow {
        match self {
            Self::Material(material) if table == 1 => ends.map(|at| {
                let reemitted = material.reemission.as_ref().map_or(0.0, |r| r.probability.at(at));
                [reemitted, material.scattering_length.at(at), 0.0, 0.0]
                    .map(|value| (value as f32).min(NEVER))
            }),
            Self::Material(material) => {
                let group = group_index(material, ends).filter(|_| timing == Timing::Group);
                ends.map(|wavelength| {
                    let [index, absorption, rayleigh] =
                        material.spectra().map(|s| s.at(wavelength));
                    // The kernels read a value that is not positive as −4πk.
                    let is_of_k = material.absorption_length.is_of_k;
                    let absorption = if is_of_k { -wavelength / absorption } else { absorption };
                    [index, group.unwrap_or(index), absorption, rayleigh]
                        .map(|value| (value as f32).min(NEVER))
                })
            }
            Self::Surface(surface) => ends.map(|at| surface.thresholds(table, at)),
        }
    }
}

/// The group index is constant where the index is linear in the wavelength. There is none where the
/// index rises steeply, as in an absorption band.
fn group_index(material: &Material, ends: [f64; 2]) -> Option<f64> {
    let [low, high] = ends.map(|wavelength| material.index.at(wavelength));
    Some(low - ends[0] * (high - low) / (ends[1] - ends[0])).filter(|&group| group > 0.0)
}
