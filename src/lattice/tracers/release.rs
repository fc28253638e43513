//! Where and when tracers enter, and what they accumulate.

use bytemuck::{Pod, Zeroable};

use crate::Formula;
use crate::error::{Result, require};
use crate::lattice::geometry::{CellMap, Face};

/// The steps between two moves, in which a particle travels a fraction of a cell.
const INTERVAL: u64 = 4;
/// A move is limited to two cells. At this diffusivity, that is four standard deviations of one
/// step's random walk.
const MOST_DIFFUSIVITY: f64 = 0.125;

/// `Release` in `cl/lattice/tracers/tracers.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ReleaseArgument {
    pub start: u64,
    pub seed: u64,
    pub face: u32,
    pub periodic: u32,
    pub open: u32,
    pub duration: f32,
    pub interval: f32,
    pub diffusivity: f32,
}

/// Describes tracers, in lattice units.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Release {
    face: Face,
    pub(super) count: usize,
    pub(super) rate: Formula,
    start: u64,
    duration: u64,
    diffusivity: f64,
    seed: u64,
}

impl Release {
    /// Releases `count` tracers, spread evenly over a face. In each step their dose grows by
    /// `rate`, a formula like a scalar's source. The flow carries them out through any open face.
    pub fn new(face: Face, count: usize, rate: impl Into<Formula>) -> Self {
        Self { face, count, rate: rate.into(), start: 0, duration: 0, diffusivity: 0.0, seed: 0 }
    }

    /// Releases them one after another over `duration` steps, from the step `start` on.
    pub fn between(self, start: u64, duration: u64) -> Self {
        Self { start, duration, ..self }
    }

    /// Adds a random walk with this diffusivity, which every face reflects.
    pub fn diffusivity(self, diffusivity: f64) -> Self {
        Self { diffusivity, ..self }
    }

    /// Chooses the places at which they enter, and their random walks. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The steps between two moves.
    pub(super) fn interval(&self) -> u64 {
        if self.diffusivity > MOST_DIFFUSIVITY / 8.0 { 1 } else { INTERVAL }
    }

    /// Refuses a release that is out of range, or that the lattice's faces do not allow.
    pub(super) fn argument(&self, map: &CellMap) -> Result<ReleaseArgument> {
        let Self { face, count, start, duration, diffusivity, seed, .. } = *self;
        require!((1..=1 << 30).contains(&count), "the number of tracers must be from 1 to 2^30");
        require!(
            (0.0..=MOST_DIFFUSIVITY).contains(&diffusivity),
            "the tracers would diffuse by over half a cell in a step; use a shorter time step"
        );
        let is_open = |face: Face| map.topology_on(face).is_some_and(|own| !own.is_impermeable);
        require!(is_open(face), "no flow comes in through {face}");
        Ok(ReleaseArgument {
            start,
            // Fibonacci hashing spreads neighbouring seeds over all bits.
            seed: seed.wrapping_mul(0x9E37_79B9_7F4A_7C15),
            face: face as u32,
            periodic: !map.closed_axes(),
            open: Face::ALL.into_iter().map(|face| u32::from(is_open(face)) << face as u32).sum(),
            duration: duration as f32,
            interval: self.interval() as f32,
            diffusivity: diffusivity as f32,
        })
    }
}
