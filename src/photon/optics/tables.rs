//! Builds the optical tables of a scene's materials and surfaces.

use std::collections::HashMap;

use super::coverage::WavelengthCoverage;
use super::distribution::DistributionBuffer;
use super::entry::{OpticalEntry, TableRow};
use super::features::OpticalFeatures;
use super::knots::{Knots, common_range};
use super::material::Material;
use super::properties::OpticalProperties;
use super::surface::Surface;
use super::timing::Timing;
use super::voxel_media::VoxelMedia;
use crate::device::{Buffer, Device, MemoryPlan};
use crate::error::Result;
use crate::schedule::Launch;

/// Assigns each material and surface the index of its first table. Equal ones share an index.
#[derive(Default)]
pub(in crate::photon) struct TableIndex<'a> {
    entries: Vec<OpticalEntry<'a>>,
    starts: Vec<usize>,
    tables: usize,
    /// This many of the first entries come from [`Self::ambient`].
    ambient: usize,
    by_fingerprint: HashMap<u64, Vec<usize>>,
}

impl<'a> TableIndex<'a> {
    pub fn material(&mut self, material: &'a Material) -> Result<i32> {
        material.validate()?;
        Ok(self.index(OpticalEntry::Material(material)))
    }

    pub fn surface(&mut self, surface: &'a Surface) -> Result<i32> {
        surface.validate()?;
        Ok(self.index(OpticalEntry::Surface(surface)))
    }

    /// Adds an entry for one side of the domain's walls. A body that names the same material gets
    /// another entry.
    pub fn ambient(&mut self, material: &'a Material) -> Result<i32> {
        let index = self.material(material)?;
        self.by_fingerprint.clear();
        self.ambient += 1;
        Ok(index)
    }

    /// Whether the entry with this index equals one that [`Self::ambient`] has added.
    pub fn is_like_ambient(&self, index: i32) -> bool {
        let own = self.starts.binary_search_by_key(&index, |&start| start as i32);
        own.is_ok_and(|own| self.entries[..self.ambient].contains(&self.entries[own]))
    }

    /// Each material with its index.
    pub fn materials(&self) -> impl Iterator<Item = (i32, &'a Material)> {
        self.starts.iter().zip(&self.entries).filter_map(|(&start, entry)| match *entry {
            OpticalEntry::Material(material) => Some((start as i32, material)),
            OpticalEntry::Surface(_) => None,
        })
    }

    /// Names the entry with this index, for messages.
    pub fn title(&self, index: i32) -> String {
        self.entries[self.starts.partition_point(|&start| start < index as usize)].title()
    }

    fn index(&mut self, entry: OpticalEntry<'a>) -> i32 {
        let alike = self.by_fingerprint.entry(entry.fingerprint()).or_default();
        let known = alike.iter().copied().find(|&index| self.entries[index] == entry);
        let number = known.unwrap_or_else(|| {
            alike.push(self.entries.len());
            self.entries.push(entry);
            self.starts.push(self.tables);
            self.tables += entry.tables();
            self.entries.len() - 1
        });
        self.starts[number] as i32
    }

    /// `rotations` has the columns of each solid's, which a surface that faces one way needs.
    pub fn upload(
        &self,
        device: &Device,
        timing: Timing,
        media: &VoxelMedia,
        rotations: impl Iterator<Item = [f32; 9]>,
    ) -> Result<OpticalTables> {
        let ends = common_range(&self.entries)?;
        let range = [ends[0].0, ends[1].0];
        let knots = Knots::new(&self.entries, range);
        let mut plan = MemoryPlan::default();
        plan.add("optical tables", knots.table_bytes(&self.entries) as u64);
        device.admit(&plan)?;
        let (mut rows, mut steep) = (Vec::new(), Vec::new());
        for (number, entry) in self.entries.iter().enumerate() {
            let intervals = || knots.of(number).array_windows().copied();
            for table in 0..entry.tables() {
                rows.extend(entry.rows(table, knots.of(number), timing));
            }
            let own = intervals().filter(|&ends| timing == Timing::Group && entry.is_steep(ends));
            steep.extend(own.map(|ends| (ends, entry.title())));
        }

        let coverage = WavelengthCoverage { steep, ends };
        let (mut distributions, mut properties) = (DistributionBuffer::default(), Vec::new());
        if self
            .entries
            .iter()
            .any(|own| matches!(own, OpticalEntry::Surface(own) if own.limits_acceptance()))
        {
            distributions.extend(rotations.flatten());
        }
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
        let (label, (encoded, intervals)) = ("optical tables", knots.encode(&self.entries)?);
        let has_own_knots = matches!(knots, Knots::Own(_));
        Ok(OpticalTables {
            features: OpticalFeatures::new(&materials, &surfaces, range, has_own_knots),
            knots: Buffer::from_slice(device, label, &encoded)?,
            intervals,
            rows: Buffer::from_slice(device, label, &rows)?,
            properties: Buffer::from_slice(device, label, &properties)?,
            distributions: distributions.upload(device, label)?,
            coverage,
        })
    }
}

/// A scene's optical tables on the device.
pub(in crate::photon) struct OpticalTables {
    knots: Buffer<f32>,
    intervals: u32,
    rows: Buffer<TableRow>,
    properties: Buffer<OpticalProperties>,
    distributions: Buffer<f32>,
    pub coverage: WavelengthCoverage,
    pub features: OpticalFeatures,
}

impl OpticalTables {
    /// Binds the parameters of `WORLD_PARAMETERS` from `knots` to `distributions`.
    pub fn bind(&self, launch: Launch) -> Launch {
        let launch = launch.buffer(&self.knots).value(self.intervals);
        launch.buffer(&self.rows).buffer(&self.properties).buffer(&self.distributions)
    }
}
