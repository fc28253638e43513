//! The likelihood of observed events. Each channel's probability density (PDF) at the observed hits
//! is estimated from its nearest neighbours while the Monte Carlo runs.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::readout::{ChannelHit, Readout};
use crate::device::Buffer;
use crate::error::{Result, invalid, require};
use crate::photon::geometry::Scene;
use crate::photon::scoring::Estimate;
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

    /// Sets the number of simulated hits that a bin grows to hold.
    pub fn entries(self, entries: u32) -> Self {
        Self { entries, ..self }
    }

    fn axes(&self) -> impl Iterator<Item = [f64; 3]> {
        [self.time].into_iter().chain(self.charge)
    }

    fn on_device(&self) -> WindowRecord {
        let charge = self.charge.unwrap_or([f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY]);
        let both = |of: fn([f64; 3]) -> f64| [self.time, charge].map(|axis| of(axis) as f32);
        WindowRecord {
            from: both(|axis| axis[0]),
            to: both(|axis| axis[1]),
            inverse_half_bin: both(|axis| 2.0 / axis[2]),
        }
    }

    fn contains(&self, at: [f32; 2]) -> bool {
        self.axes().zip(at).all(|([from, to, _], at)| (from as f32..to as f32).contains(&at))
    }

    /// The size of the part of a bin that lies within the range. The bin is `growth` times as wide
    /// as the smallest.
    fn volume(&self, at: [f32; 2], growth: f64) -> f64 {
        let side = |([from, to, bin], at): ([f64; 3], f32)| {
            (f64::from(at) + growth * bin / 2.0).min(to)
                - (f64::from(at) - growth * bin / 2.0).max(from)
        };
        self.axes().zip(at).map(side).product()
    }
}

/// The Monte Carlo's prediction for one channel of one observed event.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Density {
    /// The number of simulated events in which the channel was hit within the window.
    pub hits: u32,
    /// The density at the observed hit, given that the channel is hit: per second, and per unit of
    /// charge if the window has a charge. It is `None` if the observed event has no hit on the
    /// channel within the window.
    pub pdf: Option<Estimate>,
}

/// `Window` in `cl/photon/detector/likelihood.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WindowRecord {
    from: [f32; 2],
    to: [f32; 2],
    inverse_half_bin: [f32; 2],
}

/// `Observation` in `cl/photon/detector/likelihood.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Observation {
    at: [f32; 2],
    channel: u32,
    close: u32,
}

/// Compares simulated events with observed ones, and keeps only what the comparison needs.
pub struct Evaluation {
    window: Window,
    observed: Vec<Observation>,
    /// The range of `observed` that belongs to each event.
    spans: Vec<Range<usize>>,
    observations: Buffer<Observation>,
    nearest: Buffer<f32>,
    entries: Buffer<u32>,
    pub(crate) events: u64,
}

impl Evaluation {
    /// All its state but `events`.
    pub(crate) fn buffers(&self) -> [Buffer<u8>; 3] {
        [self.observations.as_bytes(), self.nearest.as_bytes(), self.entries.as_bytes()]
    }

    /// Each observed event is a list of its hit channels. A hit outside the window counts as none.
    pub fn new<E: AsRef<[ChannelHit]>>(
        scene: &Scene,
        events: impl IntoIterator<Item = E>,
        window: Window,
    ) -> Result<Self> {
        let is_valid = |[from, to, bin]: [f64; 3]| {
            from < to && (to - from).is_finite() && bin > 0.0 && ((2.0 / bin) as f32).is_normal()
        };
        require!(
            window.axes().all(is_valid),
            "a window goes from a smaller value to a larger, with a positive bin width"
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
            "the readout belongs to a scene with other channels"
        );
        require!(
            self.events + readout.rows() <= u32::MAX.into(),
            "an evaluation takes under 2^32 events"
        );
        readout.require_all_matched()?;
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

    /// The number of simulated events so far.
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
            // The entry at the edge of a grown bin is not counted, which makes the estimate
            // unbiased.
            let wanted = least.min(density.hits as usize);
            let (inside, growth) = match wanted {
                _ if close as usize >= least => (f64::from(close), 1.0),
                0..3 => (0.0, f64::INFINITY),
                _ if close as usize >= wanted => (f64::from(close), 1.0),
                _ => (wanted as f64 - 1.0, distances[wanted - 1].into()),
            };
            let (volume, hits) = (self.window.volume(at, growth), f64::from(density.hits));
            // With fewer than three entries the density is taken as uniform, with an uncertainty of
            // 100 %.
            let (fraction, error) = if inside > 0.0 {
                (inside / hits, ((1.0 - inside / (hits + 1.0)) / inside).sqrt())
            } else {
                (1.0, 1.0)
            };
            density.pdf =
                Some(Estimate { value: fraction / volume, uncertainty: error * fraction / volume });
        }
        Ok(densities)
    }

    /// The negative log-likelihood of the n-th observed event. The likelihood is the product over
    /// all channels of the probability of no hit, or of the probability of a hit times its density
    /// in SI.
    pub fn negative_log_likelihood(&self, event: usize) -> Result<Estimate> {
        require!(self.events > 0, "no simulated event has been added yet");
        let (events, mut value, mut variance) = (self.events as f64, 0.0, 0.0);
        for Density { hits, pdf } in self.densities(event)? {
            // Adding half a hit keeps the logarithm finite for a channel that was never or always
            // hit.
            let hit = (f64::from(hits) + 0.5) / (events + 1.0);
            let probability = if pdf.is_some() { hit } else { 1.0 - hit };
            value -= (probability * pdf.map_or(1.0, |pdf| pdf.value)).ln();
            variance += (1.0 - probability) / (probability * events)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::history;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_windows_and_observations_as_the_host_does() {
        assert_shared(
            history::prelude().include("photon/detector/likelihood.cl"),
            &[
                layout!(WindowRecord as "Window" { from, to, inverse_half_bin }),
                layout!(Observation as "Observation" { at, channel, close }),
            ],
        );
    }
}
