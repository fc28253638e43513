//! A scene's materials and surfaces on one set of wavelengths, as the kernels look them up.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};

use super::coverage::Coverage;
use super::distribution::Pool;
use super::spectrum::{WAVELENGTHS, nanometres};
use super::surface::SUM_ROUNDING;
use super::volumes::Volumes;
use super::{Distribution, MEV, Material, PhaseFunction, Reemission, Spectrum, Surface, Timing};
use crate::device::{Buffer, Device, MemoryPlan, Source};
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

    fn reemission(self) -> Option<&'a Reemission> {
        match self {
            Self::Material(material) => material.reemission.as_ref(),
            Self::Surface(surface) => surface.reemission.as_ref(),
        }
    }

    fn spectra(self) -> Vec<&'a Spectrum> {
        match self {
            Self::Material(material) => material
                .spectra()
                .into_iter()
                .chain([&material.scattering_length])
                .chain(self.reemission().map(|r| &r.probability))
                .collect(),
            Self::Surface(surface) => surface.outcomes().flatten().collect(),
        }
    }

    /// Two for a material, and two for each angle of a surface. The second is for re-emission,
    /// and has the length of scattering by a phase function too.
    fn tables(self) -> usize {
        match self {
            Self::Material(_) => 2,
            Self::Surface(surface) => 2 * surface.outcomes().count(),
        }
    }

    fn row(self, table: usize, ends: [f64; 2], timing: Timing) -> Row {
        match self {
            Self::Material(material) if table == 1 => ends.map(|at| {
                let revived = self.reemission().map_or(0.0, |r| r.probability.at(at));
                [revived, material.scattering_length.at(at), 0.0, 0.0]
                    .map(|value| (value as f32).min(NEVER))
            }),
            Self::Material(material) => {
                let group = group_index(material, ends).filter(|_| timing == Timing::Group);
                ends.map(|wavelength| {
                    let [index, absorption, rayleigh] =
                        material.spectra().map(|s| s.at(wavelength));
                    // The kernels take a value that is not positive for −4πk.
                    let is_of_k = material.absorption_length.is_of_k;
                    let absorption = if is_of_k { -wavelength / absorption } else { absorption };
                    [index, group.unwrap_or(index), absorption, rayleigh]
                        .map(|value| (value as f32).min(NEVER))
                })
            }
            Self::Surface(surface) => {
                let chances = surface.outcomes().nth(table / 2).unwrap_or_default();
                let up_to = |count: usize, at: f64| {
                    let sum: f64 = chances.iter().take(count).map(|chance| chance.at(at)).sum();
                    // A sum that is meant to be 1 must let nothing through.
                    if sum > 1.0 - SUM_ROUNDING { 1.0 } else { sum as f32 }
                };
                ends.map(|at| [1, 2, 3, 4].map(|n| up_to(4 * (table % 2) + n, at)))
            }
        }
    }

    /// `wavelengths` adds a distribution of those to the pool.
    fn traits(
        self,
        pool: &mut Pool,
        volumes: &Volumes,
        wavelengths: impl Fn(&mut Pool, &Distribution) -> Result<u32>,
    ) -> Result<Traits> {
        let mut traits = Traits::zeroed();
        if let Some(Reemission { wavelength, delay, .. }) = self.reemission() {
            traits.reemission = [wavelengths(pool, wavelength)?, pool.add(delay)?];
        }
        match self {
            Self::Surface(surface) => {
                traits.angles = [
                    pool.extend(surface.angles.iter().map(|a| a.0 as f32)),
                    surface.angles.len() as u32,
                ];
                traits.roughness = surface.roughness as f32;
            }
            Self::Material(material) => {
                if let PhaseFunction::HenyeyGreenstein(g) = material.phase {
                    traits.anisotropy = g as f32;
                }
                traits.phase =
                    material.phase.cosines()?.map_or(Ok(u32::MAX), |cosines| pool.add(&cosines))?;
                traits.voxels = volumes.start_of(material);
                if let Some(own) = &material.scintillation {
                    traits.scintillation =
                        [own.light_yield, own.birks].map(|per_joule| (per_joule * MEV) as f32);
                    traits.flash = [wavelengths(pool, &own.wavelength)?, pool.add(&own.delay)?];
                }
                if let Some(m) = material.matter {
                    traits.matter =
                        [m.density / 1e3 * m.z_over_a, m.excitation / MEV, m.radiation_length]
                            .map(|v| v as f32);
                }
            }
        }
        Ok(traits)
    }
}

/// `Traits` in `cl/photon/world.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Traits {
    reemission: [u32; 2],
    angles: [u32; 2],
    roughness: f32,
    scintillation: [f32; 2],
    flash: [u32; 2],
    matter: [f32; 3],
    anisotropy: f32,
    phase: u32,
    voxels: u32,
}

/// Gives each material and surface the index of its first table, the same for equal ones.
#[derive(Default)]
pub(super) struct Catalogue<'a> {
    entries: Vec<Entry<'a>>,
    starts: Vec<usize>,
    tables: usize,
    /// So many of the first are from [`Catalogue::ambient`].
    ambient: usize,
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

    /// An entry that no body gets by naming the material, for the two sides of a domain's walls.
    pub fn ambient(&mut self, material: &'a Material) -> Result<i32> {
        let index = self.material(material)?;
        self.by_name.clear();
        self.ambient += 1;
        Ok(index)
    }

    /// Whether the entry with this index is the same as one of those.
    pub fn is_like_ambient(&self, index: i32) -> bool {
        let own = self.starts.iter().position(|&start| start as i32 == index);
        own.is_some_and(|own| self.entries[..self.ambient].contains(&self.entries[own]))
    }

    /// The entry with this index, for messages.
    pub fn title(&self, index: i32) -> String {
        self.entries[self.starts.partition_point(|&start| start < index as usize)].title()
    }

    fn index(&mut self, name: &'a str, entry: Entry<'a>) -> i32 {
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

    /// Using the knots of all tables together keeps each exactly as it was written.
    pub fn upload(&self, device: &Device, timing: Timing, volumes: &Volumes) -> Result<Tables> {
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
        plan.add("optical tables", (self.tables * knots.len() * size_of::<Row>()) as u64);
        device.admit(&plan)?;
        let tables = self
            .entries
            .iter()
            .flat_map(|&entry| (0..entry.tables()).map(move |table| (entry, table)));
        let rows = tables.flat_map(|(e, table)| {
            knots.windows(2).map(move |k| e.row(table, [k[0], k[1]], timing))
        });
        let rows: Vec<Row> = rows.collect();
        let steep = self.entries.iter().filter(|_| timing == Timing::Group).flat_map(|&entry| {
            let is_steep = move |ends: &[f64; 2]| matches!(entry, Entry::Material(own) if group_index(own, *ends).is_none());
            knots.array_windows().copied().filter(is_steep).map(move |ends| (ends, entry.title()))
        });

        let (coverage, mut pool, mut traits) =
            (Coverage { steep: steep.collect(), ends: range }, Pool::default(), Vec::new());
        for entry in &self.entries {
            let own = entry.traits(&mut pool, volumes, |pool, wavelengths| {
                pool.add(&coverage.admit(wavelengths)?)
            });
            traits.extend(vec![own.map_err(|error| error.within(entry.title()))?; entry.tables()]);
        }
        let scatters = |m: &Material| knots.iter().any(|&k| m.rayleigh_length.at(k) < NEVER.into());
        let any = |has: &dyn Fn(Entry<'_>) -> bool| self.entries.iter().any(|&entry| has(entry));
        let any_material =
            |has: &dyn Fn(&Material) -> bool| any(&|e| matches!(e, Entry::Material(m) if has(m)));
        let turbid = |m: &Material| {
            m.formulas[2].is_some()
                || knots.iter().any(|&k| m.scattering_length.at(k) < NEVER.into())
        };
        let label = "optical tables";
        Ok(Tables {
            features: [
                ("SCATTERING", any_material(&scatters)),
                ("K_TABLES", any_material(&|m| m.absorption_length.is_of_k)),
                ("PHASE", any_material(&turbid)),
                ("PHASE_TABLES", any_material(&|m| matches!(m.phase, PhaseFunction::Table(_)))),
                ("VARYING", any_material(&Material::varies)),
                ("BENDING", any_material(&|m| m.formulas[0].is_some())),
                ("REEMISSION", any(&|e| e.reemission().is_some())),
                ("ANGLES", any(&|e| e.tables() > 2)),
                ("ROUGHNESS", any(&|e| matches!(e, Entry::Surface(s) if s.roughness > 0.0))),
            ],
            has_matter: any_material(&|m| m.matter.is_some()),
            knots: Buffer::from_slice(
                device,
                label,
                &knots.iter().map(|&k| k as f32).collect::<Vec<_>>(),
            )?,
            rows: Buffer::from_slice(device, label, &rows)?,
            traits: Buffer::from_slice(device, label, &traits)?,
            pool: pool.upload(device, label)?,
            coverage,
        })
    }
}

pub(super) struct Tables {
    pub knots: Buffer<f32>,
    pub rows: Buffer<Row>,
    pub traits: Buffer<Traits>,
    pub pool: Buffer<f32>,
    pub has_matter: bool,
    pub coverage: Coverage,
    /// What no entry uses is left out of the kernels.
    features: [(&'static str, bool); 9],
}

impl Tables {
    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(&(feature, true))
    }

    pub fn define(&self, source: Source) -> Source {
        self.features.iter().fold(source, |source, &(name, on)| source.switch(name, on))
    }
}

/// Where the index is linear in the wavelength, the group index is constant. There is none where the
/// index rises steeply, as in an absorption band.
fn group_index(material: &Material, ends: [f64; 2]) -> Option<f64> {
    let [low, high] = ends.map(|wavelength| material.index.at(wavelength));
    Some(low - ends[0] * (high - low) / (ends[1] - ends[0])).filter(|&group| group > 0.0)
}
