//! Builds the optical tables: a scene's materials and surfaces on one grid of wavelengths.

use std::collections::HashMap;

use super::coverage::WavelengthCoverage;
use super::distribution::DistributionBuffer;
use super::features::{NEVER, OpticalFeatures};
use super::material::Material;
use super::properties::OpticalProperties;
use super::spectrum::{Spectrum, WAVELENGTHS, nanometres};
use super::surface::Surface;
use super::timing::Timing;
use super::voxel_media::VoxelMedia;
use crate::device::{Buffer, Device, MemoryPlan};
use crate::error::{Result, require};
use crate::schedule::Launch;

/// Four values at the start and at the end of an interval.
type TableRow = [[f32; 4]; 2];

#[derive(Clone, Copy, PartialEq)]
enum OpticalEntry<'a> {
    Material(&'a Material),
    Surface(&'a Surface),
}

impl<'a> OpticalEntry<'a> {
    fn title(self) -> String {
        match self {
            Self::Material(material) => format!("material `{}`", material.name),
            Self::Surface(surface) => format!("surface `{}`", surface.name),
        }
    }

    fn spectra(self) -> Vec<&'a Spectrum> {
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

    /// A material's second table holds its re-emission probability and its length of scattering by
    /// the phase function. A surface has the same number of tables for each of its angles.
    fn tables(self) -> usize {
        match self {
            Self::Material(_) => 2,
            Self::Surface(surface) => surface.table_count(),
        }
    }

    fn row(self, table: usize, ends: [f64; 2], timing: Timing) -> TableRow {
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

/// Assigns each material and surface the index of its first table. Equal ones share an index.
#[derive(Default)]
pub(in crate::photon) struct TableIndex<'a> {
    entries: Vec<OpticalEntry<'a>>,
    starts: Vec<usize>,
    tables: usize,
    /// This many of the first entries come from [`Self::ambient`].
    ambient: usize,
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> TableIndex<'a> {
    pub fn material(&mut self, material: &'a Material) -> Result<i32> {
        material.validate()?;
        Ok(self.index(&material.name, OpticalEntry::Material(material)))
    }

    pub fn surface(&mut self, surface: &'a Surface) -> Result<i32> {
        surface.validate()?;
        Ok(self.index(&surface.name, OpticalEntry::Surface(surface)))
    }

    /// Adds an entry for one side of the domain's walls. A body that names the same material gets
    /// another entry.
    pub fn ambient(&mut self, material: &'a Material) -> Result<i32> {
        let index = self.material(material)?;
        self.by_name.clear();
        self.ambient += 1;
        Ok(index)
    }

    /// Whether the entry with this index equals one that [`Self::ambient`] has added.
    pub fn is_like_ambient(&self, index: i32) -> bool {
        let own = self.starts.iter().position(|&start| start as i32 == index);
        own.is_some_and(|own| self.entries[..self.ambient].contains(&self.entries[own]))
    }

    /// Names the entry with this index, for messages.
    pub fn title(&self, index: i32) -> String {
        self.entries[self.starts.partition_point(|&start| start < index as usize)].title()
    }

    fn index(&mut self, name: &'a str, entry: OpticalEntry<'a>) -> i32 {
        let namesakes = self.by_name.entry(name).or_default();
        let known = namesakes.iter().copied().find(|&index| self.entries[index] == entry);
        let number = known.unwrap_or_else(|| {
            namesakes.push(self.entries.len());
            self.entries.push(entry);
            self.starts.push(self.tables);
            self.tables += entry.tables();
            self.entries.len() - 1
        });
        self.starts[number] as i32
    }

    /// The grid is the union of all tables' knots, which keeps each table exactly as it was given.
    pub fn upload(
        &self,
        device: &Device,
        timing: Timing,
        media: &VoxelMedia,
    ) -> Result<OpticalTables> {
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
        plan.add("optical tables", (self.tables * knots.len() * size_of::<TableRow>()) as u64);
        device.admit(&plan)?;
        let tables = self
            .entries
            .iter()
            .flat_map(|&entry| (0..entry.tables()).map(move |table| (entry, table)));
        let rows = tables.flat_map(|(e, table)| {
            knots.windows(2).map(move |k| e.row(table, [k[0], k[1]], timing))
        });
        let rows: Vec<TableRow> = rows.collect();
        let steep = self.entries.iter().filter(|_| timing == Timing::Group).flat_map(|&entry| {
            let is_steep = move |ends: &[f64; 2]| match entry {
                OpticalEntry::Material(material) => group_index(material, *ends).is_none(),
                OpticalEntry::Surface(_) => false,
            };
            knots.array_windows().copied().filter(is_steep).map(move |ends| (ends, entry.title()))
        });

        let (coverage, mut distributions, mut properties) = (
            WavelengthCoverage { steep: steep.collect(), ends: range },
            DistributionBuffer::default(),
            Vec::new(),
        );
        for entry in &self.entries {
            let own = match entry {
                OpticalEntry::Material(material) => {
                    OpticalProperties::of_material(material, &coverage, media, &mut distributions)
                }
                OpticalEntry::Surface(surface) => {
                    OpticalProperties::of_surface(surface, &coverage, &mut distributions)
                }
            };
            properties
                .extend(vec![own.map_err(|error| error.within(entry.title()))?; entry.tables()]);
        }
        let (mut materials, mut surfaces) = (Vec::new(), Vec::new());
        for entry in &self.entries {
            match *entry {
                OpticalEntry::Material(material) => materials.push(material),
                OpticalEntry::Surface(surface) => surfaces.push(surface),
            }
        }
        let label = "optical tables";
        Ok(OpticalTables {
            features: OpticalFeatures::new(&materials, &surfaces, &knots),
            knots: Buffer::from_slice(
                device,
                label,
                &knots.iter().map(|&k| k as f32).collect::<Vec<_>>(),
            )?,
            rows: Buffer::from_slice(device, label, &rows)?,
            properties: Buffer::from_slice(device, label, &properties)?,
            distributions: distributions.upload(device, label)?,
            coverage,
        })
    }
}

/// The group index is constant where the index is linear in the wavelength. There is none where the
/// index rises steeply, as in an absorption band.
fn group_index(material: &Material, ends: [f64; 2]) -> Option<f64> {
    let [low, high] = ends.map(|wavelength| material.index.at(wavelength));
    Some(low - ends[0] * (high - low) / (ends[1] - ends[0])).filter(|&group| group > 0.0)
}

/// A scene's optical tables on the device.
pub(in crate::photon) struct OpticalTables {
    knots: Buffer<f32>,
    rows: Buffer<TableRow>,
    properties: Buffer<OpticalProperties>,
    distributions: Buffer<f32>,
    pub coverage: WavelengthCoverage,
    pub features: OpticalFeatures,
}

impl OpticalTables {
    /// Binds the parameters of `WORLD_PARAMETERS` from `knots` to `distributions`.
    pub fn bind(&self, launch: Launch) -> Launch {
        let launch = launch.buffer(&self.knots).value(self.knots.len() as u32 - 1);
        launch.buffer(&self.rows).buffer(&self.properties).buffer(&self.distributions)
    }
}
