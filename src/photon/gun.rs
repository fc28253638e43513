//! A gun for electrons and muons, which stands in for a full simulation of their passage.

use std::ops;

use glam::DVec3;

use super::events::Block;
use super::photons::GROUP;
use super::record::float4;
use super::steps::Loaded;
use super::{MEV, Scene, Step};
use crate::device::{Buffer, Range};
use crate::error::{Result, invalid, require};
use crate::schedule::Launch;

/// The steps in which a particle stops, and the room for them and for those that end at a face.
pub(super) const GUN_STEPS: usize = 200;
pub(super) const ROOMS: [usize; 4] = [256, 1024, 4096, 16_384];

/// What a [`Gun`] fires. The sign of its charge makes no difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Particle {
    /// An electron.
    Electron,
    /// A muon.
    Muon,
}

/// Fires one particle in each event. In materials that have [`Matter`](super::Matter) it loses the
/// mean energy by ionisation, and is scattered. It makes no secondaries: there are no showers, delta
/// rays or decays.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Gun {
    particle: Particle,
    energy: f64,
    position: [f64; 3],
    direction: Option<[f64; 3]>,
    time: f64,
}

impl Gun {
    /// With a kinetic energy in joules, as in `100.0 * MEV`, and a random direction.
    pub fn new(particle: Particle, energy: f64, position: [f64; 3]) -> Self {
        Self { particle, energy, position, direction: None, time: 0.0 }
    }

    /// Sets the direction.
    pub fn direction(self, direction: [f64; 3]) -> Self {
        Self { direction: Some(direction), ..self }
    }

    /// Sets the time at which it is fired.
    pub fn time(self, time: f64) -> Self {
        Self { time, ..self }
    }

    /// The steps that it makes in these events, as the first source of an emission with this seed.
    pub fn steps(&self, scene: &Scene, events: ops::Range<u32>, seed: u64) -> Result<Vec<Step>> {
        self.validate(scene)?;
        let (records, origin) =
            (Block { scene, events, seed }.fire(0, self)?.0, scene.geometry().origin.as_dvec3());
        let steps = records
            .to_vec()?
            .iter()
            .map(|record| Step::from_record(record, origin))
            .collect::<Vec<_>>();
        Ok(steps.into_iter().filter(|step| step.beta > 0.0).collect())
    }

    pub(super) fn validate(&self, scene: &Scene) -> Result<()> {
        require!(
            (0.999e-2..=1.001e6).contains(&(self.energy / MEV)),
            "a gun's energy is from 10 keV to 1 TeV; a bare number is in joules"
        );
        require!(
            DVec3::from(self.position).extend(self.time).as_vec4().is_finite(),
            "a gun's position and time must be finite"
        );
        require!(
            self.direction.is_none_or(|d| DVec3::from(d).try_normalize().is_some()),
            "a direction cannot be zero"
        );
        require!(
            !scene.has_domain(),
            "a gun's particle does not see the walls of a domain; put the material inside a body"
        );
        require!(
            scene.tables().has_matter,
            "no material has `matter`, so nothing would slow the particle; give it one, such as \"water\""
        );
        Ok(())
    }
}

impl Block<'_> {
    pub fn fire(&self, source: u32, gun: &Gun) -> Result<Loaded> {
        let found =
            ROOMS.into_iter().find_map(|room| self.fire_within(source, gun, room).transpose());
        found.unwrap_or_else(|| {
            Err(invalid!(
                "the gun's particle crosses over 16,000 faces; take its steps from a file"
            ))
        })
    }

    /// None if a track has more steps. The room changes none of them.
    fn fire_within(&self, source: u32, gun: &Gun, room: usize) -> Result<Option<Loaded>> {
        let unfinished = Buffer::<u32>::zeroed(self.scene.device(), "sources", 1)?;
        let (count, origin) = (self.events.len(), self.scene.geometry().origin.as_dvec3());
        let steps = Buffer::new(self.scene.device(), "sources", count * room)?;
        let launch = Launch::new(&self.step_program()?, "fire", Range::linear(count, GROUP));
        let launch = self
            .scene
            .bind(launch.buffer(&steps).value(count as u32).value(self.events.start), self.seed);
        let direction =
            gun.direction.map_or(DVec3::ZERO, |direction| DVec3::from(direction).normalize());
        let mass: f32 = if gun.particle == Particle::Electron { 0.510_998_95 } else { 105.658_37 };
        let launch =
            launch.value(source).value(float4(DVec3::from(gun.position) - origin, gun.time));
        launch
            .value(float4(direction, gun.energy / MEV))
            .value(mass)
            .value(room as u32)
            .buffer(&unfinished)
            .builtin()?
            .run()?;
        Ok((unfinished.to_vec()? == [0]).then(|| (steps, vec![room; count])))
    }
}
