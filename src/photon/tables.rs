//! A scene's materials and surfaces on one set of wavelengths, as the kernels look them up.

use std::collections::HashMap;

use super::optics::{SUM_ROUNDING, WAVELENGTHS, nanometres};
use super::{Material, Spectrum, Surface, Timing};
use crate::device::{Buffer, Device, MemoryPlan};
use crate::error::{Result, require};

/// A length of this or more means never.
pub(super) const NEVER: f32 = 1e30;

/// Four values at the start and at the end of an interval.
type Row = [[f32; 4]; 2];

#[derive(Clone, Copy, PartialEq)]
enum Entry<'a> {
    Material(&'a Material),
    Surface(&'a Surface),
}

impl<'a> Entry<'a> {
    fn title(self) -> String {
        match self {
            Self::Material(material) => format!("material `{}`", material.name),
            Self::Surface(surface) => format!("surface `{}`", surface.name),
        }
    }

    fn spectra(self) -> Vec<&'a Spectrum> {
        match self {
            Self::Material(material) => material.spectra().into(),
            Self::Surface(surface) => surface.chances.iter().collect(),
        }
    }

    fn row(self, ends: [f64; 2], timing: Timing) -> Result<Row> {
        match self {
            Self::Material(material) => {
                let [low, high] = ends.map(|wavelength| material.index.at(wavelength));
                // Where the index is linear in the wavelength, the group index is constant.
                let group = low - ends[0] * (high - low) / (ends[1] - ends[0]);
                require!(
                    timing == Timing::Phase || group > 0.0,
                    "{}: its index rises so steeply after {} that it has no group velocity; use phase timing",
                    self.title(),
                    nanometres(ends[0])
                );
                Ok(ends.map(|wavelength| {
                    let [index, absorption, rayleigh] =
                        material.spectra().map(|s| s.at(wavelength));
                    let pace = if timing == Timing::Group { group } else { index };
                    [index, pace, absorption, rayleigh].map(|value| (value as f32).min(NEVER))
                }))
            }
            Self::Surface(surface) => Ok(ends.map(|wavelength| {
                let mut sum = 0.0;
                surface.chances.each_ref().map(|chance| {
                    sum += chance.at(wavelength);
                    // A sum that is meant to be 1 must let nothing through.
                    if sum > 1.0 - SUM_ROUNDING { 1.0 } else { sum as f32 }
                })
            })),
        }
    }
}

/// Gives each material and surface an index, the same for equal ones.
#[derive(Default)]
pub(super) struct Catalogue<'a> {
    entries: Vec<Entry<'a>>,
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Catalogue<'a> {
    pub fn material(&mut self, material: &'a Material) -> Result<i32> {
        material.validate()?;
        Ok(self.index(&material.name, Entry::Material(material)))
    }

    pub fn surface(&mut self, surface: &'a Surface) -> Result<i32> {
        surface.validate()?;
        Ok(self.index(&surface.name, Entry::Surface(surface)))
    }

    fn index(&mut self, name: &'a str, entry: Entry<'a>) -> i32 {
        let namesakes = self.by_name.entry(name).or_default();
        let known = namesakes.iter().copied().find(|&index| self.entries[index] == entry);
        known.unwrap_or_else(|| {
            namesakes.push(self.entries.len());
            self.entries.push(entry);
            self.entries.len() - 1
        }) as i32
    }

    /// Using the knots of all tables together keeps each exactly as it was written.
    pub fn upload(&self, device: &Device, timing: Timing) -> Result<Tables> {
        let mut range = WAVELENGTHS.map(|wavelength| (wavelength, String::new()));
        let mut knots = Vec::new();
        for (entry, spectrum) in
            self.entries.iter().flat_map(|e| e.spectra().into_iter().map(move |s| (e, s)))
        {
            let own: Vec<f64> = spectrum.knots().collect();
            if let [first, .., last] = own[..] {
                if first > range[0].0 {
                    range[0] = (first, entry.title());
                }
                if last < range[1].0 {
                    range[1] = (last, entry.title());
                }
            }
            knots.extend(own);
        }
        let [(shortest, first), (longest, last)] = &range;
        require!(
            (*shortest as f32) < *longest as f32,
            "no wavelength is in all tables: {first} starts at {}, and {last} ends at {}",
            nanometres(*shortest),
            nanometres(*longest)
        );
        knots.retain(|knot| (shortest..longest).contains(&knot));
        knots.extend([shortest, longest]);
        knots.sort_by(f64::total_cmp);
        knots.dedup_by_key(|knot| *knot as f32);

        let mut plan = MemoryPlan::default();
        plan.add("optical tables", (self.entries.len() * knots.len() * size_of::<Row>()) as u64);
        device.admit(&plan)?;
        let rows = self
            .entries
            .iter()
            .flat_map(|e| knots.windows(2).map(move |k| e.row([k[0], k[1]], timing)));
        let rows = rows.collect::<Result<Vec<Row>>>()?;
        let scatters = |entry: &Entry<'_>| matches!(entry, Entry::Material(m) if knots.iter().any(|&k| m.rayleigh_length.at(k) < NEVER.into()));
        Ok(Tables {
            scattering: self.entries.iter().any(scatters),
            knots: Buffer::from_slice(
                device,
                "optical tables",
                &knots.iter().map(|&k| k as f32).collect::<Vec<_>>(),
            )?,
            rows: Buffer::from_slice(device, "optical tables", &rows)?,
            range,
        })
    }
}

pub(super) struct Tables {
    pub knots: Buffer<f32>,
    pub rows: Buffer<Row>,
    pub scattering: bool,
    /// The wavelengths that all tables cover, each with the table that ends there.
    range: [(f64, String); 2],
}

impl Tables {
    pub fn require_covered(&self, wavelength: f64) -> Result<()> {
        let [(shortest, first), (longest, last)] = &self.range;
        let asked = nanometres(wavelength);
        let (from, to) = (nanometres(*shortest), nanometres(*longest));
        require!(
            wavelength as f32 >= *shortest as f32,
            "{asked} is beyond the table of {first}, which starts at {from}"
        );
        require!(
            wavelength as f32 <= *longest as f32,
            "{asked} is beyond the table of {last}, which ends at {to}"
        );
        Ok(())
    }
}
