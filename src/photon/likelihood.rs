//! The density of each channel at observed events, found while the Monte Carlo runs, and the
//! likelihood of those events.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{ChannelHit, Readout, Scene};
use crate::device::Buffer;
use crate::error::{Result, invalid, require};
use crate::schedule::{Schedule, Task};

/// The range of a density of time, or of time and charge, and its smallest bin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Window {
    time: [f64; 3],
    charge: Option<[f64; 3]>,
    entries: u32,
}

impl Window {
    /// The default of [`Window::entries`].
    pub const ENTRIES: u32 = 50;

    /// A density of time alone, with bins that are at least `bin` wide.
    pub fn time(from: f64, to: f64, bin: f64) -> Self {
        Self { time: [from, to, bin], charge: None, entries: Self::ENTRIES }
    }

    /// Makes it a density of time and charge.
    pub fn charge(self, from: f64, to: f64, bin: f64) -> Self {
        Self { charge: Some([from, to, bin]), ..self }
    }

    /// Sets how many entries a bin grows to hold.
    pub fn entries(self, entries: u32) -> Self {
        Self { entries, ..self }
    }

    fn axes(&self) -> impl Iterator<Item = [f64; 3]> {
        [self.time].into_iter().chain(self.charge)
    }

    /// `Window` in `cl/photon/pdf.cl`.
    fn on_device(&self) -> [[f32; 2]; 3] {
        let (time, charge) =
            (self.time, self.charge.unwrap_or([f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY]));
        [[time[0], charge[0]], [time[1], charge[1]], [2.0 / time[2], 2.0 / charge[2]]]
            .map(|pair| pair.map(|v| v as f32))
    }

    fn contains(&self, at: [f32; 2]) -> bool {
        self.axes().zip(at).all(|([from, to, _], at)| (from as f32..to as f32).contains(&at))
    }

    /// The size of the part of a bin that lies in the range. It reaches `growth` times as far as
    /// the smallest.
    fn volume(&self, at: [f32; 2], growth: f64) -> f64 {
        let side = |([from, to, bin], at): ([f64; 3], f32)| {
            (f64::from(at) + growth * bin / 2.0).min(to)
                - (f64::from(at) - growth * bin / 2.0).max(from)
        };
        self.axes().zip(at).map(side).product()
    }
}

/// A value with its standard deviation, which comes from the Monte Carlo's being finite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The value.
    pub value: f64,
    /// Its standard deviation.
    pub uncertainty: f64,
}

/// What the Monte Carlo says of one channel at one observed event.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Density {
    /// The simulated events in which the channel was hit within the window.
    pub hits: u32,
    /// Given such a hit, the density at the observed one: per second, and per unit of charge if the
    /// window has that. None if the channel was not hit within the window in the observed event.
    pub pdf: Option<Estimate>,
}

/// `Observation` in `cl/photon/pdf.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Observation {
    at: [f32; 2],
    channel: u32,
    close: u32,
}

/// Compares simulated events with some observed ones, and keeps only what that needs.
pub struct Evaluation {
    window: Window,
    observed: Vec<Observation>,
    /// Those of each observed event.
    spans: Vec<Range<usize>>,
    observations: Buffer<Observation>,
    nearest: Buffer<f32>,
    entries: Buffer<u32>,
    events: u64,
}

impl Evaluation {
    /// Each observed event is a list of its hit channels. A hit outside the window counts as none.
    pub fn new<E: AsRef<[ChannelHit]>>(
        scene: &Scene,
        events: impl IntoIterator<Item = E>,
        window: Window,
    ) -> Result<Self> {
        let sound = |[from, to, bin]: [f64; 3]| {
            from < to && (to - from).is_finite() && bin > 0.0 && ((2.0 / bin) as f32).is_normal()
        };
        require!(
            window.axes().all(sound),
            "a window goes from a smaller value to a larger, with bins of some width"
        );
        require!(
            (3..=10_000).contains(&window.entries),
            "a bin grows to hold from 3 to 10,000 entries"
        );
        let (device, channels) = (scene.device(), scene.channels().len());
        let (mut observed, mut spans) = (Vec::new(), Vec::new());
        for hits in events {
            let (start, mut seen) = (observed.len(), std::collections::HashSet::new());
            for &ChannelHit { channel, time, charge, .. } in hits.as_ref() {
                require!(
                    channel < channels,
                    "there is no channel {channel}; the scene has {channels}"
                );
                require!(seen.insert(channel), "channel {channel} is hit twice in one event");
                require!(
                    time.is_finite() && charge.is_finite(),
                    "the hit on channel {channel} is not finite"
                );
                let observation =
                    Observation { at: [time, charge], channel: channel as u32, close: 0 };
                observed.extend(window.contains(observation.at).then_some(observation));
            }
            spans.push(start..observed.len());
        }
        let mut evaluation = Self {
            observations: Buffer::new(device, "densities", observed.len())?,
            nearest: Buffer::new(device, "densities", observed.len() * window.entries as usize)?,
            entries: Buffer::new(device, "densities", channels)?,
            window,
            observed,
            spans,
            events: 0,
        };
        evaluation.clear().map(|()| evaluation)
    }

    /// Forgets the simulated events, to start on another hypothesis.
    pub fn clear(&mut self) -> Result<()> {
        self.events = 0;
        self.observations.write(0, &self.observed)?;
        Schedule::from(Task::fill(&self.nearest, f32::INFINITY))
            .then(Task::fill(&self.entries, 0))
            .run(1)
    }

    /// Adds every take of every event of a readout.
    pub fn add(&mut self, readout: &Readout) -> Result<()> {
        require!(
            readout.settings.channels as usize == self.entries.len(),
            "the readout is of a scene with other channels"
        );
        require!(
            self.events + readout.rows() <= u32::MAX.into(),
            "an evaluation takes under 2^32 events"
        );
        readout.require_no_strays()?;
        let (window, count) = (self.window.on_device(), self.observed.len());
        let entries =
            readout.over_records("count_entries").value(window).buffer(&self.entries).builtin()?;
        let nearest = readout
            .launch("evaluate", count)
            .value(window)
            .buffer(&self.observations)
            .value(count as u32);
        Schedule::from(entries)
            .then(nearest.buffer(&self.nearest).value(self.window.entries).builtin()?)
            .run(1)?;
        self.events += readout.rows();
        Ok(())
    }

    /// The simulated events so far.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// Waits for the queued work, and returns every channel's density at the n-th observed event.
    pub fn densities(&self, event: usize) -> Result<Vec<Density>> {
        let span =
            self.spans.get(event).ok_or_else(|| invalid!("there is no observed event {event}"))?;
        let least = self.window.entries as usize;
        let (mut observations, mut nearest) =
            (vec![Observation::zeroed(); span.len()], vec![0.0; span.len() * least]);
        self.observations.read(span.start, &mut observations)?;
        self.nearest.read(span.start * least, &mut nearest)?;
        let mut densities: Vec<Density> =
            self.entries.to_vec()?.into_iter().map(|hits| Density { hits, pdf: None }).collect();
        for (Observation { at, channel, close }, distances) in
            observations.into_iter().zip(nearest.chunks(least))
        {
            let density = &mut densities[channel as usize];
            // The entry that a grown bin ends on is not counted, which leaves it without bias.
            let wanted = least.min(density.hits as usize);
            let (inside, growth) = match wanted {
                _ if close as usize >= least => (f64::from(close), 1.0),
                0..3 => (0.0, f64::INFINITY),
                _ if close as usize >= wanted => (f64::from(close), 1.0),
                _ => (wanted as f64 - 1.0, distances[wanted - 1].into()),
            };
            let (volume, hits) = (self.window.volume(at, growth), f64::from(density.hits));
            // With next to no entries the density is taken as even, and as wholly uncertain.
            let (share, error) = if inside > 0.0 {
                (inside / hits, ((1.0 - inside / (hits + 1.0)) / inside).sqrt())
            } else {
                (1.0, 1.0)
            };
            density.pdf =
                Some(Estimate { value: share / volume, uncertainty: error * share / volume });
        }
        Ok(densities)
    }

    /// The negative logarithm of the n-th observed event's likelihood: over all channels, the chance
    /// of no hit, or that of a hit times its density in SI.
    pub fn negative_log_likelihood(&self, event: usize) -> Result<Estimate> {
        require!(self.events > 0, "no simulated event has been added yet");
        let (events, mut value, mut variance) = (self.events as f64, 0.0, 0.0);
        for Density { hits, pdf } in self.densities(event)? {
            // Half a hit more keeps the logarithm finite for a channel that was never or always hit.
            let hit = (f64::from(hits) + 0.5) / (events + 1.0);
            let chance = if pdf.is_some() { hit } else { 1.0 - hit };
            value -= (chance * pdf.map_or(1.0, |pdf| pdf.value)).ln();
            variance += (1.0 - chance) / (chance * events)
                + pdf.map_or(0.0, |pdf| (pdf.uncertainty / pdf.value).powi(2));
        }
        Ok(Estimate { value, uncertainty: f64::sqrt(variance) })
    }
}

impl std::fmt::Debug for Evaluation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Evaluation({} observed events, {} simulated)", self.spans.len(), self.events)
    }
}
