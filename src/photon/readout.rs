//! The channels of some events, on the device.

use std::ops;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::daq::Settings;
use super::distribution::Pool;
use super::photons::GROUP;
use super::record::{self, PhotonRecord};
use super::{Daq, Hit, Photons, Scene};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::{Result, require};
use crate::schedule::{Launch, Schedule, Task};

/// Hit channels are fetched from so many records at a time.
const GATHERED_AT_ONCE: usize = 1 << 20;

/// `Channel` in `cl/photon/daq.cl`.
pub(super) type Record = [u32; 4];

/// `Pulse` in `cl/photon/daq.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pulse {
    record: u32,
    time: f32,
    charge: f32,
    history: u32,
}

/// A channel that was hit. Those that were not have no such entry.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChannelHit {
    /// Its event.
    pub event: u32,
    /// Which digitisation of that event.
    pub take: u32,
    /// The index into [`Scene::channels`].
    pub channel: usize,
    /// The time of its first pulse.
    pub time: f32,
    /// The sum over its pulses.
    pub charge: f32,
    /// The OR of their [histories](super::history).
    pub history: u32,
}

impl ChannelHit {
    /// A hit that was measured, for an [`Evaluation`](super::Evaluation).
    pub fn new(channel: usize, time: f32, charge: f32) -> Self {
        Self { event: 0, take: 0, channel, time, charge, history: 0 }
    }
}

/// Every channel in every take of some consecutive events. Clones are handles to the same memory.
#[derive(Clone, Debug)]
pub struct Readout {
    pub(super) scene: Scene,
    pub(super) settings: Settings,
    records: Buffer<Record>,
    pool: Buffer<f32>,
    /// Detected photons that belonged to no record.
    strays: Buffer<u32>,
    program: Program,
    seed: u64,
}

impl Readout {
    /// The channels of these events, with their dark noise and no light yet.
    pub fn new(daq: &Daq, scene: &Scene, events: ops::Range<u32>, seed: u64) -> Result<Self> {
        let (device, channels, mut pool) =
            (scene.device(), scene.channels().len(), Pool::default());
        require!(channels > 0, "there is no channel; give a body a surface that has `detect`");
        let records = (events.len() * daq.takes as usize).saturating_mul(channels);
        require!(
            records < 1 << 32,
            "a readout has under 2^32 channels in all its events and takes"
        );
        let source =
            record::source().file(embedded!("photon/daq.cl")).file(embedded!("photon/pdf.cl"));
        let readout = Self {
            settings: daq.settings(channels, events, &mut pool)?,
            records: Buffer::pooled(device, "channels", records)?,
            pool: pool.upload(device, "channels")?,
            strays: Buffer::pooled(device, "channels", 1)?,
            program: Program::build(device, &source)?,
            scene: scene.clone(),
            seed,
        };
        readout.reset()?.run(1).map(|()| readout)
    }

    /// Its events times their takes.
    pub fn rows(&self) -> u64 {
        u64::from(self.settings.events) * u64::from(self.settings.takes)
    }

    /// The work of making it as it was when new.
    pub fn reset(&self) -> Result<Schedule> {
        let open =
            self.over_records("open_channels").buffer(&self.pool).value(self.seed).builtin()?;
        Ok(Schedule::from(Task::fill(&self.strays, 0)).then(open))
    }

    /// The work of adding the detected photons. An event's photons may come in any number of parts.
    pub fn acquire(&self, photons: &Photons) -> Result<Schedule> {
        self.digitize(&photons.records, photons.len())
    }

    /// Queues adding photons that were detected on any device, with the same result.
    pub fn add_hits(&self, hits: &[Hit]) -> Result<()> {
        hits.chunks(GATHERED_AT_ONCE / 4).try_for_each(|hits| {
            let record = |hit @ &Hit { number, event, solid, .. }: &Hit| PhotonRecord {
                motion: hit.motion(),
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
        let launch = self.launch("digitize", count).buffer(&self.pool).value(self.seed);
        let launch = launch.buffer(records).value(count as u32).buffer(self.scene.channel_of());
        Ok(launch.value(self.scene.solids().len() as u32).buffer(&self.strays).builtin()?.into())
    }

    /// Waits for the queued work, and returns the hit channels in order of event, take and channel.
    pub fn hits(&self) -> Result<Vec<ChannelHit>> {
        self.require_no_strays()?;
        let (device, all) = (self.scene.device(), self.records.len());
        let room = Buffer::<Pulse>::pooled(device, "channels", all.min(GATHERED_AT_ONCE))?;
        let (found, mut pulses) = (Buffer::<u32>::pooled(device, "channels", 1)?, Vec::new());
        for first in (0..all).step_by(GATHERED_AT_ONCE) {
            let count = room.len().min(all - first);
            let gather =
                self.launch("gather_channels", count).value(first as u32).value(count as u32);
            Schedule::from(Task::fill(&found, 0))
                .then(gather.buffer(&room).buffer(&found).builtin()?)
                .run(1)?;
            pulses.extend(room.first(found.to_vec()?[0] as usize)?);
        }
        pulses.par_sort_unstable_by_key(|pulse| pulse.record);
        let Settings { channels, takes, first_event, .. } = self.settings;
        let hit = |Pulse { record, time, charge, history }| {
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
        Ok(pulses.into_iter().map(hit).collect())
    }

    /// Waits for the queued work.
    pub(super) fn require_no_strays(&self) -> Result<()> {
        let (strays, Settings { first_event, events, .. }) =
            (self.strays.to_vec()?[0], self.settings);
        require!(
            strays == 0,
            "{strays} detected photons are of another scene, or not of the readout's events {:?}",
            first_event..first_event + events
        );
        Ok(())
    }

    /// A kernel of `cl/photon/daq.cl` or `pdf.cl`, with the records and the settings bound.
    pub(super) fn launch(&self, kernel: &str, items: usize) -> Launch {
        Launch::new(&self.program, kernel, Range::linear(items, GROUP))
            .buffer(&self.records)
            .value(self.settings)
    }

    pub(super) fn over_records(&self, kernel: &str) -> Launch {
        self.launch(kernel, self.records.len())
    }
}
