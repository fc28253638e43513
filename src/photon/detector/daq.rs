//! The settings of a detector's data acquisition (DAQ).

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::error::{Result, require};
use crate::photon::optics::{Distribution, DistributionBuffer};

/// The data acquisition, which turns detected photons into a time and a charge for each channel.
/// The default is ideal: every photon gives a pulse, without delay and with a charge of 1. Charges
/// are in photoelectrons.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Daq {
    time_spread: Distribution,
    charge: Distribution,
    efficiency: f64,
    dark_rate: f64,
    window: [f64; 2],
    threshold: f64,
    pub(in crate::photon) takes: u32,
}

/// `Daq` in `cl/photon/detector/daq.cl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DaqSettings {
    pub channels: u32,
    pub takes: u32,
    pub first_event: u32,
    pub events: u32,
    time_spread: u32,
    charge: u32,
    efficiency: f32,
    dark_pulses: f32,
    opens: f32,
    closes: f32,
    threshold: f32,
}

impl Default for Daq {
    fn default() -> Self {
        let (time_spread, charge, window) =
            (0.0.into(), 1.0.into(), [f64::NEG_INFINITY, f64::INFINITY]);
        Self {
            time_spread,
            charge,
            efficiency: 1.0,
            dark_rate: 0.0,
            window,
            threshold: 0.0,
            takes: 1,
        }
    }
}

impl Daq {
    /// Sets the transit time spread: the distribution that is added to each photon's time.
    pub fn time_spread(self, time_spread: impl Into<Distribution>) -> Self {
        Self { time_spread: time_spread.into(), ..self }
    }

    /// Sets the distribution of a single photoelectron's charge. A sample below zero counts as
    /// zero.
    pub fn charge(self, charge: impl Into<Distribution>) -> Self {
        Self { charge: charge.into(), ..self }
    }

    /// Sets the collection efficiency: the fraction of the detected photons that give a pulse.
    pub fn efficiency(self, efficiency: f64) -> Self {
        Self { efficiency, ..self }
    }

    /// Sets each channel's dark count rate, which needs a window.
    pub fn dark_rate(self, dark_rate: f64) -> Self {
        Self { dark_rate, ..self }
    }

    /// Takes only the pulses between these times.
    pub fn window(self, opens: f64, closes: f64) -> Self {
        Self { window: [opens, closes], ..self }
    }

    /// Sets the summed charge from which a channel counts as hit.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// Digitises each event this many times, each take with its own random numbers.
    pub fn takes(self, takes: u32) -> Self {
        Self { takes, ..self }
    }

    /// Checks that the settings are valid. Making a [`Readout`](crate::photon::Readout) checks this
    /// too.
    pub fn validate(&self) -> Result<()> {
        self.settings(0, 0..0, &mut DistributionBuffer::default()).map(drop)
    }

    pub(super) fn settings(
        &self,
        channels: usize,
        events: Range<u32>,
        distributions: &mut DistributionBuffer,
    ) -> Result<DaqSettings> {
        let Self { efficiency, dark_rate, window: [opens, closes], threshold, takes, .. } = *self;
        require!(
            (0.0..=1.0).contains(&efficiency),
            "the efficiency is from 0 to 1, not {efficiency}"
        );
        require!(opens < closes, "the window must open before it closes");
        require!(
            threshold >= 0.0 && dark_rate >= 0.0,
            "the threshold and the dark rate cannot be negative"
        );
        require!((1..=1 << 20).contains(&takes), "an event is digitised from 1 to 2^20 times");
        let dark_pulses = if dark_rate > 0.0 { dark_rate * (closes - opens) } else { 0.0 };
        require!(
            dark_pulses <= 1e4,
            "a dark rate needs a `window`, with at most 10,000 dark pulses in it"
        );
        Ok(DaqSettings {
            channels: channels as u32,
            takes,
            first_event: events.start,
            events: events.len() as u32,
            time_spread: distributions.add(&self.time_spread)?,
            charge: distributions.add(&self.charge)?,
            efficiency: efficiency as f32,
            dark_pulses: dark_pulses as f32,
            opens: opens as f32,
            closes: closes as f32,
            threshold: threshold as f32,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::history;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_settings_as_the_host_does() {
        assert_shared(
            history::prelude().include("photon/detector/daq.cl"),
            &[layout!(DaqSettings as "Daq" {
                channels, takes, first_event, events, time_spread, charge, efficiency, dark_pulses,
                opens, closes, threshold
            })],
        );
    }
}
