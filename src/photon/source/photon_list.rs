//! Photons that are given one by one.

use std::sync::LazyLock;

use super::by_event::ByEvent;
use super::emission::Emission;
use super::generator::{
    EmitKernel, EventBlock, Generator, PreparedSource, require_band, running_sums,
};
use crate::device::{Buffer, Program, Source};
use crate::error::{Result, require};
use crate::photon::arrays::PhotonArrays;
use crate::photon::geometry::Scene;
use crate::photon::optics::DistributionBuffer;
use crate::photon::record::PhotonRecord;
use crate::schedule::Launch;

static KERNELS: LazyLock<Source> =
    LazyLock::new(|| Source::new().include("photon/source/photon_list.cl"));

#[derive(Debug)]
struct PhotonList {
    photons: ByEvent<PhotonRecord>,
    /// The shortest and the longest wavelength.
    band: [f64; 2],
}

impl Emission {
    /// Adds a list of photons, each in its `event`. They are numbered anew, and a photon whose
    /// polarisation is zero gets a random one.
    pub fn and_list(self, photons: &PhotonArrays) -> Result<Self> {
        let mut records = bytemuck::zeroed_vec(photons.count()?);
        photons.fill(0, &mut records, true)?;
        require!(!records.is_empty(), "the list has no photon");
        let band =
            photons.wavelength.fold([f64::MAX, 0.0], |[low, high], &w| [low.min(w), w.max(high)]);
        Ok(self.with(PhotonList { photons: ByEvent::new(records, photons.event.to_vec()), band }))
    }
}

impl Generator for PhotonList {
    fn validate(&self, scene: &Scene) -> Result<()> {
        require_band(scene, self.band)
    }

    fn fixed_photons(&self) -> Option<u64> {
        None
    }

    fn listed_events(&self) -> Option<&[u32]> {
        Some(self.photons.events())
    }

    fn items_per_event(&self) -> usize {
        self.photons.most_in_an_event()
    }

    fn prepare(
        &self,
        block: &EventBlock<'_>,
        index: u32,
        _: &mut DistributionBuffer,
    ) -> Result<PreparedSource> {
        let (device, seed) = (block.scene.device(), block.seed);
        let count = |event| self.photons.of(event).len() as u64;
        let counts: Vec<u64> = block.events.clone().map(count).collect();
        let records = self.photons.of_all(block.events.clone());
        let weighted = records.iter().any(|record| record.weight < 1.0);
        let records = Buffer::pooled_copy(device, "sources", &records)?;
        let starts = [vec![0], running_sums(counts.iter().copied())].concat();
        let starts = Buffer::pooled_copy(device, "sources", &starts)?;
        let bind =
            move |launch: Launch| launch.value(index).buffer(&records).buffer(&starts).value(seed);
        let program = Program::build(device, &KERNELS)?;
        let kernel = EmitKernel { program, name: "emit_listed", bind: Box::new(bind) };
        Ok(PreparedSource { counts, kernel: Some(kernel), weighted, lamp: None })
    }
}
