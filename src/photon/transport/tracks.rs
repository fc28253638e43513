//! The complete trajectories of chosen photons.

use std::time::Instant;

use super::progress::{TraceProgress, TraceWatch};
use super::run::Transport;
use crate::cluster::WATCH_INTERVAL;
use crate::error::{Result, require};
use crate::photon::history;
use crate::photon::photons::Photons;

/// A photon's state at its emission or at the end of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// The position in metres.
    pub position: [f64; 3],
    /// The time in seconds.
    pub time: f32,
    /// The wavelength from this vertex on.
    pub wavelength: f32,
    /// The [`history`] up to this vertex.
    pub history: u32,
}

/// The path of one photon.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// Its number within the event.
    pub number: u64,
    /// The vertices in order. The track of a photon that escapes is extended by a quarter of the
    /// scene's size.
    pub vertices: Vec<Vertex>,
}

impl Transport {
    /// Follows some photons of one event step by step. They take exactly the paths that they take
    /// in the run. `choose` gets the number of photons in the event, and returns the numbers to
    /// follow.
    pub fn tracks(&self, event: u32, choose: impl FnOnce(u64) -> Vec<u64>) -> Result<Vec<Track>> {
        self.tracks_watched(event, choose, &mut |progress| self.watcher.tell(progress))
    }

    /// Like `tracks`, with a watch that need not outlive the call in place of the transport's.
    pub(crate) fn tracks_watched(
        &self,
        event: u32,
        choose: impl FnOnce(u64) -> Vec<u64>,
        watch: TraceWatch<'_>,
    ) -> Result<Vec<Track>> {
        let (device, mut whole) = (self.scene.device(), self.emission.clone());
        whole.earlier = None;
        let events = whole.prepare(&self.scene, event..event.saturating_add(1), self.seed)?;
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
        let is_alive = |track: &Track| {
            track.vertices.last().is_none_or(|last| last.history & history::ENDINGS == 0)
        };
        let (step, beyond) = (
            photons.propagate(&self.scene, self.tracking.bare().max_steps(1))?,
            self.scene.frame().extent / 4.0,
        );
        let mut watched = Instant::now();
        for _ in 0..=self.tracking.max_steps {
            for (track, record) in
                tracks.iter_mut().zip(photons.records.to_vec()?).filter(|pair| is_alive(pair.0))
            {
                let kinematics = record.kinematics;
                let further = if kinematics.history & history::ESCAPED == 0 { 0.0 } else { beyond };
                let position = [0, 1, 2].map(|k| {
                    kinematics.position()[k] + further * f64::from(kinematics.direction[k])
                });
                track.vertices.push(Vertex {
                    position,
                    time: kinematics.time,
                    wavelength: kinematics.wavelength,
                    history: kinematics.history,
                });
            }
            if !tracks.iter().any(is_alive) {
                break;
            }
            if watched.elapsed() >= WATCH_INTERVAL {
                let done = tracks.iter().filter(|track| !is_alive(track)).count() as u64;
                watch(TraceProgress { done, total: tracks.len() as u64 })?;
                watched = Instant::now();
            }
            step.run(1)?;
        }
        Ok(tracks)
    }
}
