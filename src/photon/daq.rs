//! The settings of a detector's electronics.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Distribution;
use super::distribution::Pool;
use crate::error::{Result, require};

/// Turns detected photons into a time and a charge for each channel. The default is ideal: every
/// photon counts, on time and with a charge of 1. Charges are in photoelectrons.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Daq {
    time_spread: Distribution,
    charge: Distribution,
    efficiency: f64,
    dark_rate: f64,
    window: [f64; 2],
    threshold: f64,
    pub(super) takes: u32,
}

/// `Daq` in `cl/photon/daq.cl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Settings {
    pub channels: u32,
    pub takes: u32,
    pub first_event: u32,
    pub events: u32,
    distributions: [u32; 2],
    numbers: [f32; 5],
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
    /// Sets what is added to each photon's time.
    pub fn time_spread(self, time_spread: impl Into<Distribution>) -> Self {
        Self { time_spread: time_spread.into(), ..self }
    }

    /// Sets the charge of one pulse. One that is drawn below zero counts as zero.
    pub fn charge(self, charge: impl Into<Distribution>) -> Self {
        Self { charge: charge.into(), ..self }
    }

    /// Sets the share of the detected photons that make a pulse.
    pub fn efficiency(self, efficiency: f64) -> Self {
        Self { efficiency, ..self }
    }

    /// Sets each channel's rate of pulses without light, which needs a window.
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

    /// Digitises each event so many times, each with its own random numbers.
    pub fn takes(self, takes: u32) -> Self {
        Self { takes, ..self }
    }

    /// An error unless the settings make sense. Making a [`Readout`](super::Readout) checks this too.
    pub fn validate(&self) -> Result<()> {
        self.settings(0, 0..0, &mut Pool::default()).map(drop)
    }

    pub(super) fn settings(
        &self,
        channels: usize,
        events: Range<u32>,
        pool: &mut Pool,
    ) -> Result<Settings> {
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
        Ok(Settings {
            channels: channels as u32,
            takes,
            first_event: events.start,
            events: events.len() as u32,
            distributions: [pool.add(&self.time_spread)?, pool.add(&self.charge)?],
            numbers: [efficiency, dark_pulses, opens, closes, threshold].map(|v| v as f32),
        })
    }
}
