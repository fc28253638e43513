//! The digitised channels of some events, on the device.

use std::ops;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::daq::{Daq, DaqSettings};
use crate::device::{Buffer, Program, Range, Source};
use crate::error::{Result, require};
use crate::photon::geometry::Scene;
use crate::photon::history;
use crate::photon::optics::DistributionBuffer;
use crate::photon::photons::Photons;
use crate::photon::record::{GROUP, PhotonRecord};
use crate::photon::scoring::Hit;
use crate::schedule::{Launch, Schedule, Task};

/// Hit channels are gathered from this many records at a time.
const GATHERED_AT_ONCE: usize = 1 << 20;

static KERNELS: LazyLock<Source> = LazyLock::new(|| {
    history::prelude()
        .include("photon/detector/histogram.cl")
        .include("photon/detector/likelihood.cl")
});

/// `Channel` in `cl/photon/detector/daq.cl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(in crate::photon) struct ChannelRecord {
    time: u32,
    history: u32,
    charge: u64,
}

/// `ChannelHit` in `cl/photon/detector/daq.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ChannelHitRecord {
    record: u32,
    time: f32,
    charge: f32,
    history: u32,
}

/// A channel that was hit. Channels without a hit have no entry.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChannelHit {
    /// Its event.
    pub event: u32,
    /// The number of the digitisation of that event.
    pub take: u32,
    /// The index into [`Scene::channels`].
    pub channel: usize,
    /// The time of its first pulse.
    pub time: f32,
    /// The total charge of its pulses.
    pub charge: f32,
    /// The bitwise OR of its pulses' [histories](crate::photon::history).
    pub history: u32,
}

impl ChannelHit {
    /// A hit that was measured, for an [`Evaluation`](crate::photon::Evaluation).
    pub fn new(channel: usize, time: f32, charge: f32) -> Self {
        Self { event: 0, take: 0, channel, time, charge, history: 0 }
    }
}

/// Every channel in every take of some consecutive events. Clones are handles to the same memory.
#[derive(Clone, Debug)]
pub struct Readout {
    pub(super) scene: Scene,
    pub(super) settings: DaqSettings,
    records: Buffer<ChannelRecord>,
    distributions: Buffer<f32>,
    /// The number of detected photons that belonged to no record.
    unmatched: Buffer<u32>,
    program: Program,
    seed: u64,
}

impl Readout {
    /// The channels of these events, with their dark noise and no light yet.
    pub fn new(daq: &Daq, scene: &Scene, events: ops::Range<u32>, seed: u64) -> Result<Self> {
        let (device, channels, mut distributions) =
            (scene.device(), scene.channels().len(), DistributionBuffer::default());
        require!(channels > 0, "there is no channel; give a body a surface that has `detect`");
        let records = (events.len() * daq.takes as usize).saturating_mul(channels);
        require!(
            records < 1 << 32,
            "a readout has under 2^32 channels in all its events and takes"
        );

        let readout = Self {
            settings: daq.settings(channels, events, &mut distributions)?,
            records: Buffer::pooled(device, "channels", records)?,
            distributions: distributions.upload(device, "channels")?,
            unmatched: Buffer::pooled(device, "channels", 1)?,
            program: Program::build(device, &KERNELS)?,
            scene: scene.clone(),
            seed,
        };
        readout.reset()?.run(1).map(|()| readout)
    }

    /// The number of its events times the takes of each.
    pub fn rows(&self) -> u64 {
        u64::from(self.settings.events) * u64::from(self.settings.takes)
    }

    /// Returns the work of resetting it to its dark noise alone.
    pub fn reset(&self) -> Result<Schedule> {
        let open = self
            .over_records("open_channels")
            .buffer(&self.distributions)
            .value(self.seed)
            .builtin()?;
        Ok(Schedule::from(Task::fill(&self.unmatched, 0)).then(open))
    }

    /// Returns the work of digitising the detected photons. An event's photons may come in any
    /// number of parts.
    pub fn acquire(&self, photons: &Photons) -> Result<Schedule> {
        self.digitize(&photons.records, photons.len())
    }

    /// Queues the digitisation of hits from any device. The result is the same as with
    /// [`Readout::acquire`].
    pub fn add_hits(&self, hits: &[Hit]) -> Result<()> {
        hits.chunks(GATHERED_AT_ONCE / 4).try_for_each(|hits| {
            let record = |hit @ &Hit { number, event, solid, .. }: &Hit| PhotonRecord {
                kinematics: hit.kinematics(),
                number,
                event,
                solid,
                ..PhotonRecord::zeroed()
            };
            let records = Buffer::pooled(self.scene.device(), "hits", hits.len())?;
            records.write(0, &hits.par_iter().map(record).collect::<Vec<_>>())?;
            self.digitize(&records, hits.len())?.run(1)
        })
    }

    fn digitize(&self, records: &Buffer<PhotonRecord>, count: usize) -> Result<Schedule> {
        let launch = self.launch("digitize", count).buffer(&self.distributions).value(self.seed);
        let launch = launch.buffer(records).value(count as u32).buffer(self.scene.channel_of());
        Ok(launch.value(self.scene.solids().len() as u32).buffer(&self.unmatched).builtin()?.into())
    }

    /// Waits for the queued work, and returns the hit channels in order of event, take and channel.
    pub fn hits(&self) -> Result<Vec<ChannelHit>> {
        self.require_all_matched()?;
        let (device, all) = (self.scene.device(), self.records.len());
        let buffer =
            Buffer::<ChannelHitRecord>::pooled(device, "channels", all.min(GATHERED_AT_ONCE))?;
        let (found, mut gathered) = (Buffer::<u32>::pooled(device, "channels", 1)?, Vec::new());
        for first in (0..all).step_by(GATHERED_AT_ONCE) {
            let count = buffer.len().min(all - first);
            let gather =
                self.launch("gather_channels", count).value(first as u32).value(count as u32);
            Schedule::from(Task::fill(&found, 0))
                .then(gather.buffer(&buffer).buffer(&found).builtin()?)
                .run(1)?;
            gathered.extend(buffer.first(found.to_vec()?[0] as usize)?);
        }
        gathered.par_sort_unstable_by_key(|hit| hit.record);
        let DaqSettings { channels, takes, first_event, .. } = self.settings;
        let hit = |ChannelHitRecord { record, time, charge, history }| {
            let (row, channel) = (record / channels, (record % channels) as usize);
            ChannelHit {
                event: first_event + row / takes,
                take: row % takes,
                channel,
                time,
                charge,
                history,
            }
        };
        Ok(gathered.into_iter().map(hit).collect())
    }

    /// All that it has digitised so far.
    pub(crate) fn buffer(&self) -> Buffer<u8> {
        self.records.as_bytes()
    }

    /// Waits for the queued work, and fails if a detected photon belonged to no record.
    pub(super) fn require_all_matched(&self) -> Result<()> {
        let (unmatched, DaqSettings { first_event, events, .. }) =
            (self.unmatched.to_vec()?[0], self.settings);
        require!(
            unmatched == 0,
            "{unmatched} detected photons belong to another scene, or lie outside the readout's events {:?}",
            first_event..first_event + events
        );
        Ok(())
    }

    /// A launch of a kernel of `cl/photon/detector`, with the records and the settings bound.
    pub(super) fn launch(&self, kernel: &str, items: usize) -> Launch {
        Launch::new(&self.program, kernel, Range::linear(items, GROUP))
            .buffer(&self.records)
            .value(self.settings)
    }

    pub(super) fn over_records(&self, kernel: &str) -> Launch {
        self.launch(kernel, self.records.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_channels_as_the_host_does() {
        assert_shared(
            KERNELS.clone(),
            &[
                layout!(ChannelRecord as "Channel" { time, history, charge }),
                layout!(ChannelHitRecord as "ChannelHit" { record, time, charge, history }),
            ],
        );
    }
}
