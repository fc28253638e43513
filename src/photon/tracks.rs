//! The whole paths of chosen photons.

use super::{Photons, Tracking, Transport, history};
use crate::error::{Result, require};

/// Where a photon was at the start of its life or the end of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// In metres.
    pub position: [f64; 3],
    /// In seconds.
    pub time: f32,
    /// From here on.
    pub wavelength: f32,
    /// Up to here: see [`history`].
    pub history: u32,
}

/// The path of one photon.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// Its number within the event.
    pub number: u64,
    /// In order. One that escapes is drawn on for a quarter of the scene's size.
    pub vertices: Vec<Vertex>,
}

impl Transport {
    /// Follows some photons of one event step by step. They go exactly as they do in the run.
    /// `choose` gets the number of photons in the event, and returns the numbers to follow.
    pub fn tracks(&self, event: u32, choose: impl FnOnce(u64) -> Vec<u64>) -> Result<Vec<Track>> {
        let (device, events) = (
            self.scene.device(),
            self.emission.prepare(&self.scene, event..event.saturating_add(1), self.seed)?,
        );
        let (numbers, one) = (choose(events.photons()), Photons::allocate(device, 1)?);
        let photons = Photons::allocate(device, numbers.len())?.seed(self.seed);
        for (slot, &number) in numbers.iter().enumerate() {
            require!(
                number < events.photons(),
                "event {event} has {} photons, and none numbered {number}",
                events.photons()
            );
            one.emit(&events, number)?.run(1)?;
            photons.records.write(slot, &one.records.to_vec()?)?;
        }
        self.scene.refresh().then(self.emitted.on(&photons)?).run(1)?;
        let mut tracks: Vec<Track> =
            numbers.iter().map(|&number| Track { number, vertices: Vec::new() }).collect();
        let goes_on = |track: &Track| {
            track.vertices.last().is_none_or(|last| last.history & history::ENDINGS == 0)
        };
        let (step, beyond) = (
            photons.propagate(
                &self.scene,
                Tracking { fluence: None, max_steps: 1, ..self.tracking.clone() },
            )?,
            self.scene.geometry().extent / 4.0,
        );
        for _ in 0..=self.tracking.max_steps {
            for (track, record) in
                tracks.iter_mut().zip(photons.records.to_vec()?).filter(|pair| goes_on(pair.0))
            {
                let motion = record.motion;
                let further = if motion.history & history::ESCAPED == 0 { 0.0 } else { beyond };
                let position = [0, 1, 2]
                    .map(|k| motion.position()[k] + further * f64::from(motion.direction[k]));
                track.vertices.push(Vertex {
                    position,
                    time: motion.time,
                    wavelength: motion.wavelength,
                    history: motion.history,
                });
            }
            if !tracks.iter().any(goes_on) {
                break;
            }
            step.run(1)?;
        }
        Ok(tracks)
    }
}
