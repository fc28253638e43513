//! A block of events on the device: how many photons each has, and the kernels that make them.

use std::ops;

use bytemuck::Zeroable;

use super::distribution::Pool;
use super::emission::Feed;
use super::geometry::Geometry;
use super::gun::ROOMS;
use super::photons::GROUP;
use super::record::{self, float4};
use super::source::Emitter;
use super::{Body, Emission, Part, Photons, Scene};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::{Result, require};
use crate::schedule::{Launch, Schedule, Task};

/// A block has up to about this many listed photons, steps or counts.
const ITEMS_PER_BLOCK: usize = 1 << 19;

/// A kernel that starts with `BATCH_PARAMETERS`, and what binds the rest.
pub(super) type Maker = (Program, &'static str, Box<dyn Fn(Launch) -> Launch + Send + Sync>);

/// Some consecutive events of an [`Emission`], ready for [`Photons::emit`]. Their photons are
/// numbered in one sequence.
pub struct Events {
    range: ops::Range<u32>,
    sources: u32,
    photons: u64,
    ends: Buffer<u64>,
    makers: Vec<Maker>,
    /// Whether a listed photon has a weight under 1.
    weighted: bool,
}

/// What the sources of one block share.
pub(super) struct Block<'a> {
    pub scene: &'a Scene,
    pub events: ops::Range<u32>,
    pub seed: u64,
}

pub(super) fn running_sums(counts: impl IntoIterator<Item = u64>) -> Vec<u64> {
    let add = |sum: &mut u64, count| {
        *sum += count;
        Some(*sum)
    };
    counts.into_iter().scan(0, add).collect()
}

impl Emission {
    /// Settles how many photons each of these events has. No event depends on which others are
    /// prepared with it.
    pub fn prepare(&self, scene: &Scene, events: ops::Range<u32>, seed: u64) -> Result<Events> {
        self.validate(scene)?;
        let (all, count) = (self.event_range(), events.len());
        require!(
            count > 0 && events.end <= all.end,
            "the emission has the events {all:?}, not {events:?}"
        );
        require!(
            count * self.feeds.len() < 1 << 31,
            "that is too many events at once; `Transport` runs them in blocks"
        );
        let (device, block) = (scene.device(), Block { scene, events: events.clone(), seed });
        let source = record::source()
            .define("GROUP", GROUP)
            .file(embedded!("photon/batch.cl"))
            .file(embedded!("photon/source.cl"));
        let (program, mut pool) = (Program::build(device, &source)?, Pool::default());
        let (mut emitters, mut counts, mut makers) = (Vec::new(), Vec::new(), Vec::<Maker>::new());

        let mut weighted = false;
        for (feed, index) in self.feeds.iter().zip(0u32..) {
            let mut emitter = Emitter::zeroed();
            if let Feed::Lamp(source, _) | Feed::Poisson(source, _) = feed {
                emitter = source.emitter(scene, &mut pool)?;
                makers.extend(
                    source.enclosure()?.map(|mesh| block.keep_inside(index, mesh)).transpose()?,
                );
            }
            emitters.push(emitter);
            let (own, maker) = match feed {
                Feed::Lamp(_, photons) => (vec![*photons; count], None),
                Feed::Poisson(_, mean) => (block.draw_counts(&program, index, *mean)?, None),
                Feed::List(list, _) => {
                    let own: Vec<u64> =
                        events.clone().map(|event| list.of(event).len() as u64).collect();
                    let records: Vec<_> =
                        events.clone().flat_map(|event| list.of(event)).copied().collect();
                    weighted |= records.iter().any(|record| record.weight < 1.0);
                    let records = Buffer::from_slice(device, "sources", &records)?;
                    let starts = Buffer::from_slice(
                        device,
                        "sources",
                        &[vec![0], running_sums(own.clone())].concat(),
                    )?;
                    let bind = move |launch: Launch| {
                        launch.value(index).buffer(&records).buffer(&starts).value(seed)
                    };
                    (own, Some::<Maker>((program.clone(), "emit_listed", Box::new(bind))))
                }
                Feed::Steps(steps, band) => block.shine(index, block.upload(steps)?, *band)?,
                Feed::Gun(gun, band) => block.shine(index, block.fire(index, gun)?, *band)?,
            };
            counts.push(own);
            makers.extend(maker);
        }

        let shifts =
            self.shifts.get(events.start as usize..events.end as usize).unwrap_or_default();
        let shifts: Vec<_> = shifts.iter().map(|&shift| float4(shift.into(), 0.0)).collect();
        let (shifted, shifts) =
            (u32::from(!shifts.is_empty()), Buffer::from_slice(device, "sources", &shifts)?);
        let (emitters, pool) =
            (Buffer::from_slice(device, "sources", &emitters)?, pool.upload(device, "sources")?);
        let bind = move |launch: Launch| {
            launch.buffer(&emitters).buffer(&pool).buffer(&shifts).value(shifted).value(seed)
        };
        if self.feeds.iter().any(|feed| matches!(feed, Feed::Lamp(..) | Feed::Poisson(..))) {
            makers.insert(0, (program, "emit", Box::new(bind)));
        }
        let ends =
            running_sums((0..count).flat_map(|event| counts.iter().map(move |own| own[event])));
        let (sources, photons) = (self.feeds.len() as u32, ends.last().copied().unwrap_or(0));
        Ok(Events {
            range: events,
            sources,
            photons,
            ends: Buffer::from_slice(device, "sources", &ends)?,
            makers,
            weighted,
        })
    }

    /// How many events to prepare at once, for bounded memory.
    pub(super) fn events_per_block(&self) -> usize {
        let items = self.feeds.iter().map(|feed| match feed {
            Feed::List(list, _) => list.most_in_an_event(),
            Feed::Steps(steps, _) => steps.most_in_an_event(),
            Feed::Gun(..) => ROOMS[0],
            _ => 1,
        });
        (ITEMS_PER_BLOCK / items.sum::<usize>().max(1)).max(1)
    }
}

impl Block<'_> {
    fn draw_counts(&self, program: &Program, source: u32, mean: f64) -> Result<Vec<u64>> {
        let counts = Buffer::<u32>::new(self.scene.device(), "sources", self.events.len())?;
        let launch = Launch::new(program, "draw_counts", Range::linear(counts.len(), GROUP));
        let launch = launch.value(counts.len() as u32).value(self.events.start).value(source);
        launch.value(mean as f32).value(self.seed).buffer(&counts).builtin()?.run()?;
        Ok(counts.to_vec()?.into_iter().map(u64::from).collect())
    }

    fn keep_inside(&self, source: u32, mesh: crate::mesh::Mesh) -> Result<Maker> {
        let (device, seed, half_sides) =
            (self.scene.device(), self.seed, float4(mesh.bounds().max.into(), 0.0));
        let geometry = Geometry::new(device, &[Body::new("source").part(Part::new(mesh))], None)?;
        let text = geometry
            .source()
            .file(embedded!("photon/batch.cl"))
            .file(embedded!("photon/volume.cl"));
        let bind =
            move |launch: Launch| geometry.bind(launch.value(source)).value(half_sides).value(seed);
        Ok((Program::build(device, &text)?, "keep_inside", Box::new(bind)))
    }
}

impl Events {
    /// Which events these are.
    pub fn range(&self) -> ops::Range<u32> {
        self.range.clone()
    }

    /// The photons in all of them together.
    pub fn photons(&self) -> u64 {
        self.photons
    }
}

impl std::fmt::Debug for Events {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Events({:?}, {} photons)", self.range, self.photons)
    }
}

impl Photons {
    /// The work of replacing these photons by those of some events, from their `first` on.
    pub fn emit(&self, events: &Events, first: u64) -> Result<Schedule> {
        self.emit_in_round(events, first, |launch| launch.value(0u64))
    }

    /// `round` passes a `ulong`.
    pub(super) fn emit_in_round(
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
        events.makers.iter().try_fold(
            Schedule::from(Task::fill(&self.ledger, 0)),
            |schedule, (program, kernel, bind)| {
                let launch = Launch::new(program, kernel, Range::linear(self.len(), GROUP));
                let launch = launch
                    .buffer(&self.records)
                    .value(count as u32)
                    .value(first)
                    .buffer(&events.ends);
                let launch = launch
                    .value(events.range.len() as u32)
                    .value(events.sources)
                    .value(events.range.start);
                Ok(schedule.then(bind(round(launch)).builtin()?))
            },
        )
    }
}
