//! A material or a surface, as the rows of its optical tables.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::features::NEVER;
use super::material::Material;
use super::spectrum::{Spectrum, refined_knots};
use super::surface::Surface;
use super::timing::{SPEED_OF_LIGHT, Timing};

/// The lengths that stand in for 0, whose squares single precision still holds. Where both are, a
/// photon is absorbed before it is scattered.
const LEAST_ABSORPTION: f64 = 1e-18;
const LEAST_SCATTERING: f64 = 1e-13;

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
                .chain(&material.group_velocity)
                .chain(&material.anisotropy)
                .chain(material.shifters().map(|own| &own.probability))
                .chain(material.shifters().flat_map(|own| &own.absorption_length))
                .collect(),
            Self::Surface(surface) => surface.spectra().collect(),
        }
    }

    /// The wavelengths between which all values of its tables are linear.
    pub fn knots(self) -> Vec<f64> {
        let mut knots = Vec::from_iter(self.spectra().iter().flat_map(|spectrum| spectrum.knots()));
        let Self::Material(material) = self else { return knots };
        if let Some(velocity) = &material.group_velocity {
            knots.extend(refined_knots(velocity.knots().collect(), &|at| {
                SPEED_OF_LIGHT / velocity.at(at)
            }));
        }
        // The kernels interpolate these as lengths.
        for length in [&material.scattering_length, &material.rayleigh_length]
            .into_iter()
            .filter(|own| own.is_of_k)
        {
            knots.extend(refined_knots(length.knots().collect(), &|at| length.at(at)));
        }
        material.absorption_knots(knots)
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
        matches!(self, Self::Material(own) if group_index(own, ends, ends[0]).is_none())
    }

    /// A material's second table holds the share of the absorbed photons that is re-emitted, its
    /// length of scattering by the phase function, the second shifter's part of that share, and any g
    /// that depends on the wavelength.
    pub fn tables(self) -> usize {
        match self {
            Self::Material(_) => 2,
            Self::Surface(surface) => surface.table_count(),
        }
    }

    /// The rows of one of its tables, between each two of these knots.
    pub fn rows(self, table: usize, knots: &[f64], timing: Timing) -> Vec<TableRow> {
        let intervals = knots.array_windows::<2>();
        let single = |values: [f64; 4]| values.map(|value| (value as f32).min(NEVER));
        match self {
            Self::Material(material) if table == 1 => {
                let first = material.reemitted_by(material.reemission.as_ref());
                let second = material.reemitted_by(material.second_reemission.as_ref());
                let values = |at| {
                    let g = material.anisotropy.as_ref().map_or(0.0, |own| own.at(at));
                    [
                        first(at) + second(at),
                        material.scattering_length.at(at).max(LEAST_SCATTERING),
                        second(at),
                        g,
                    ]
                };
                intervals.map(|ends| ends.map(|at| single(values(at)))).collect()
            }
            Self::Material(material) => {
                let values = |ends, at| {
                    let (index, length) = (
                        material.index.at(at),
                        material.total_absorption_length(at).max(LEAST_ABSORPTION),
                    );
                    let group = group_index(material, ends, at).filter(|_| timing == Timing::Group);
                    // The kernels read a value that is not positive as −4πk.
                    let absorption = if material.has_table_of_k() { -at / length } else { length };
                    [
                        index,
                        group.unwrap_or(index),
                        absorption,
                        material.rayleigh_length.at(at).max(LEAST_SCATTERING),
                    ]
                };
                intervals.map(|&ends| ends.map(|at| single(values(ends, at)))).collect()
            }
            Self::Surface(surface) => {
                intervals.map(|ends| ends.map(|at| surface.values(table, at))).collect()
            }
        }
    }
}

/// The group index at one end of an interval. Unless it is given, it is constant where the index is
/// linear in the wavelength. There is none where the index rises steeply, as in an absorption band.
fn group_index(material: &Material, ends: [f64; 2], at: f64) -> Option<f64> {
    if let Some(velocity) = &material.group_velocity {
        return Some(SPEED_OF_LIGHT / velocity.at(at));
    }
    let [low, high] = ends.map(|wavelength| material.index.at(wavelength));
    Some(low - ends[0] * (high - low) / (ends[1] - ends[0])).filter(|&group| group > 0.0)
}
