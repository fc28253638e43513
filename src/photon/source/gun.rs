//! A particle gun for electrons and muons, which stands in for a full simulation of their passage.

use std::ops;

use glam::DVec3;

use super::charged_steps::{DeviceSteps, Step};
use super::emission::Emission;
use super::generator::{EventBlock, Generator, PreparedSource, require_band};
use crate::device::{Buffer, Range};
use crate::error::{Result, invalid, require};
use crate::photon::geometry::Scene;
use crate::photon::optics::{DistributionBuffer, MEV};
use crate::photon::record::GROUP;
use crate::photon::vector::float4;
use crate::schedule::Launch;

/// The number of steps in which a particle stops.
const GUN_STEPS: usize = 200;
/// The capacities that are tried in turn for an event's steps, including those that end at a face.
const CAPACITIES: [usize; 4] = [256, 1024, 4096, 16_384];

/// The particle that a [`Gun`] fires. The sign of its charge makes no difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Particle {
    /// An electron.
    Electron,
    /// A muon.
    Muon,
}

impl Particle {
    /// In MeV.
    fn mass(self) -> f32 {
        match self {
            Self::Electron => 0.510_998_95,
            Self::Muon => 105.658_37,
        }
    }
}

/// Fires one particle in each event. In materials that have [`Matter`](crate::photon::Matter), the
/// particle loses the mean ionisation energy and undergoes multiple scattering. It makes no
/// secondaries: there are no showers, delta rays or decays.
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
    /// A gun with a kinetic energy in joules, as in `100.0 * MEV`, and a random direction.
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

    /// The steps that its particles take in these events, if it is the first source of an emission
    /// with this seed.
    pub fn steps(&self, scene: &Scene, events: ops::Range<u32>, seed: u64) -> Result<Vec<Step>> {
        self.validate(scene)?;
        let (records, origin) =
            (EventBlock { scene, events, seed }.fire(0, self)?.records, scene.frame().origin);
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
            scene.domain().is_none(),
            "a gun's particle does not see the walls of a domain; put the material inside a body"
        );
        require!(
            scene.tables().features.matter,
            "no material has `matter`, so nothing would slow the particle; give it one, such as \"water\""
        );
        Ok(())
    }
}

#[derive(Debug)]
struct GunGenerator {
    gun: Gun,
    /// The wavelengths of the Cherenkov light.
    band: [f64; 2],
}

impl Emission {
    /// Adds a particle gun that fires once in each event, with the scintillation of its particle
    /// and the Cherenkov light within a band of wavelengths.
    pub fn and_gun(self, gun: Gun, band: [f64; 2]) -> Self {
        self.with(GunGenerator { gun, band })
    }

    /// Whether any of the sources is a [`Gun`].
    pub fn has_gun(&self) -> bool {
        self.generators_of::<GunGenerator>().next().is_some()
    }
}

impl Generator for GunGenerator {
    fn validate(&self, scene: &Scene) -> Result<()> {
        self.gun.validate(scene).and(require_band(scene, self.band))
    }

    fn fixed_photons(&self) -> Option<u64> {
        None
    }

    fn listed_events(&self) -> Option<&[u32]> {
        None
    }

    fn items_per_event(&self) -> usize {
        CAPACITIES[0]
    }

    fn prepare(
        &self,
        block: &EventBlock<'_>,
        index: u32,
        _: &mut DistributionBuffer,
    ) -> Result<PreparedSource> {
        block.fire(index, &self.gun)?.prepare_light(block, index, self.band)
    }
}

impl EventBlock<'_> {
    fn fire(&self, source: u32, gun: &Gun) -> Result<DeviceSteps> {
        let found = CAPACITIES
            .into_iter()
            .find_map(|capacity| self.fire_within(source, gun, capacity).transpose());
        found.unwrap_or_else(|| {
            Err(invalid!(
                "the gun's particle crosses over 16,000 faces; take its steps from a file"
            ))
        })
    }

    /// Returns `None` if a track has more steps than the capacity, which does not affect the steps
    /// themselves.
    fn fire_within(&self, source: u32, gun: &Gun, capacity: usize) -> Result<Option<DeviceSteps>> {
        let unfinished = Buffer::<u32>::zeroed(self.scene.device(), "sources", 1)?;
        let (count, origin) = (self.events.len(), self.scene.frame().origin);
        let steps = Buffer::new(self.scene.device(), "sources", count * capacity)?;
        let file = "photon/source/gun.cl";
        let program = self.scene.cached_program((file, Vec::new()), || {
            self.scene.source().define("GUN_STEPS", GUN_STEPS).include(file)
        })?;
        let launch = Launch::new(&program, "track_particles", Range::linear(count, GROUP));
        let launch = self
            .scene
            .bind(launch.buffer(&steps).value(count as u32).value(self.events.start), self.seed);
        let direction =
            gun.direction.map_or(DVec3::ZERO, |direction| DVec3::from(direction).normalize());
        let launch =
            launch.value(source).value(float4(DVec3::from(gun.position) - origin, gun.time));
        launch
            .value(float4(direction, gun.energy / MEV))
            .value(gun.particle.mass())
            .value(capacity as u32)
            .buffer(&unfinished)
            .builtin()?
            .run()?;
        Ok((unfinished.to_vec()? == [0])
            .then(|| DeviceSteps { records: steps, sizes: vec![capacity; count] }))
    }
}
