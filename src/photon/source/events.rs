//! A block of events on the device: how many photons each has, and the kernels that emit them.

use std::ops;

use super::emission::Emission;
use super::generator::{EmitKernel, EventBlock, running_sums};
use super::lamp_generator::lamp_kernel;
use crate::device::{Buffer, Program, Range};
use crate::error::{Result, require};
use crate::photon::geometry::Scene;
use crate::photon::optics::DistributionBuffer;
use crate::photon::photons::Photons;
use crate::photon::record::GROUP;
use crate::schedule::{Launch, Schedule, Task};

/// A block holds up to about this many listed photons, steps or counts.
const ITEMS_PER_BLOCK: usize = 1 << 19;

/// Consecutive events of an [`Emission`], ready for [`Photons::emit`]. Their photons are numbered
/// in one sequence.
pub struct Events {
    range: ops::Range<u32>,
    sources: u32,
    photons: u64,
    /// The number of each event's first photon.
    first_number: u64,
    ends: Buffer<u64>,
    host_ends: Vec<u64>,
    kernels: Vec<EmitKernel>,
    /// Whether a listed photon has a weight under 1.
    weighted: bool,
}

impl Emission {
    /// Determines how many photons each of these events has. An event does not depend on which
    /// others are prepared with it.
    pub fn prepare(&self, scene: &Scene, events: ops::Range<u32>, seed: u64) -> Result<Events> {
        self.validate(scene)?;
        let (all, count) = (self.event_range(), events.len());
        require!(
            count > 0 && events.end <= all.end,
            "the emission has the events {all:?}, not {events:?}"
        );
        require!(
            count * self.generators.len() < 1 << 31,
            "these are too many events to prepare at once; `Transport` runs them in blocks"
        );
        let (device, block) = (scene.device(), EventBlock { scene, events: events.clone(), seed });
        let mut distributions = DistributionBuffer::default();
        let prepared = self
            .generators
            .iter()
            .zip(0..)
            .map(|(generator, index)| generator.prepare(&block, index, &mut distributions));
        let prepared = prepared.collect::<Result<Vec<_>>>()?;
        let lamps: Vec<_> = prepared.iter().map(|source| source.lamp).collect();
        let shifts =
            self.shifts.get(events.start as usize..events.end as usize).unwrap_or_default();
        let lamps = lamp_kernel(&block, &lamps, &distributions, shifts)?;
        let earlier = self.earlier.as_ref().filter(|own| events.start < own.events);
        let earlier = earlier.map_or(vec![0; prepared.len()], |own| own.photons.clone());
        let ends = running_sums((0..count).flat_map(|event| {
            prepared.iter().zip(&earlier).map(move |(source, done)| source.counts[event] - done)
        }));
        let (sources, photons) = (self.generators.len() as u32, ends.last().copied().unwrap_or(0));
        Ok(Events {
            range: events,
            sources,
            photons,
            first_number: earlier.iter().sum(),
            ends: Buffer::pooled_copy(device, "sources", &ends)?,
            host_ends: ends,
            weighted: prepared.iter().any(|source| source.weighted),
            kernels: lamps
                .into_iter()
                .chain(prepared.into_iter().filter_map(|source| source.kernel))
                .collect(),
        })
    }

    /// The number of events to prepare at once, which bounds the memory.
    pub(in crate::photon) fn events_per_block(&self) -> usize {
        let items = self.generators.iter().map(|generator| generator.items_per_event());
        (ITEMS_PER_BLOCK / items.sum::<usize>().max(1)).max(1)
    }
}

impl Events {
    /// The numbers of these events.
    pub fn range(&self) -> ops::Range<u32> {
        self.range.clone()
    }

    /// The number of photons in all these events together.
    pub fn photons(&self) -> u64 {
        self.photons
    }

    /// The event of a photon in their sequence, and how many of that event come before it.
    pub(in crate::photon) fn locate(&self, serial: u64) -> (u32, u64) {
        let sources = self.sources as usize;
        let event = self.host_ends.partition_point(|&end| end <= serial) / sources;
        let before = self.host_ends[..event * sources].last().copied().unwrap_or(0);
        (self.range.start + event as u32, serial - before)
    }
}

impl std::fmt::Debug for Events {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Events({:?}, {} photons)", self.range, self.photons)
    }
}

impl Photons {
    /// Returns the work of replacing these photons with the photons of some events, starting at
    /// number `first` of their sequence.
    pub fn emit(&self, events: &Events, first: u64) -> Result<Schedule> {
        self.emit_in_round(events, first, |launch| launch.value(0u64))
    }

    /// Like [`Photons::emit`], where `round` binds the `round` of `BATCH_PARAMETERS` as a `ulong`.
    pub(in crate::photon) fn emit_in_round(
        &self,
        events: &Events,
        first: u64,
        round: impl Fn(Launch) -> Launch,
    ) -> Result<Schedule> {
        let (count, total) = (self.len() as u64, events.photons);
        require!(
            first.saturating_add(count) <= total,
            "the events have {total} photons, too few for {count} from {first} on"
        );
        self.note_weights(events.weighted);
        events.kernels.iter().try_fold(
            Schedule::from(Task::fill(&self.weight_sums, 0)),
            |schedule, EmitKernel { program, name, bind }| {
                let launch = self.over_slots(program, name, events, first);
                Ok(schedule.then(bind(round(launch)).builtin()?))
            },
        )
    }

    /// Starts a launch with a work-item for each photon, and binds `BATCH_PARAMETERS` but for `round`.
    pub(in crate::photon) fn over_slots(
        &self,
        program: &Program,
        kernel: &str,
        events: &Events,
        first: u64,
    ) -> Launch {
        let launch = Launch::new(program, kernel, Range::linear(self.len(), GROUP).divisible());
        let launch = launch.buffer(&self.records).value(self.len() as u32).value(first);
        let launch = launch.buffer(&events.ends).value(events.range.len() as u32);
        launch.value(events.sources).value(events.range.start).value(events.first_number)
    }
}
