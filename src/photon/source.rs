//! Sources of light, whose photons are made on the device.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::Scene;
use super::arrays::perpendicular;
use super::optics::require_wavelength;
use super::record::{split, with_fourth};
use crate::error::{Result, invalid, require};

/// `Emitter` in `cl/photon/source.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Emitter {
    /// Position and time, residual, direction, polarisation, and the two spans.
    vectors: [[f32; 4]; 6],
    wavelengths: [f32; 2],
    round: u32,
    unused: u32,
    end: u64,
    unused_too: u64,
}

/// Where photons start, in SI. Unless a polarisation is given, each gets a random linear one.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Source {
    position: [f64; 3],
    direction: Option<[f64; 3]>,
    polarization: Option<[f64; 3]>,
    wavelengths: [f64; 2],
    half_widths: [f64; 2],
    round: bool,
    time: f64,
}

impl Source {
    /// A point that shines equally in all directions.
    pub fn point(position: [f64; 3], wavelength: f64) -> Self {
        let wavelengths = [wavelength; 2];
        Self {
            position,
            direction: None,
            polarization: None,
            wavelengths,
            half_widths: [0.0; 2],
            round: true,
            time: 0.0,
        }
    }

    /// A pencil beam.
    pub fn beam(position: [f64; 3], direction: [f64; 3], wavelength: f64) -> Self {
        Self { direction: Some(direction), ..Self::point(position, wavelength) }
    }

    /// Spreads the wavelengths evenly from the one given at first up to this one.
    pub fn up_to(self, longest: f64) -> Self {
        Self { wavelengths: [self.wavelengths[0], longest], ..self }
    }

    /// Gives a beam a round cross-section, evenly lit.
    pub fn radius(self, radius: f64) -> Self {
        Self { half_widths: [radius; 2], round: true, ..self }
    }

    /// Gives a beam a rectangular cross-section, evenly lit. The widths lie along the two axes
    /// that are most across the beam, in the order x, y, z.
    pub fn width(self, widths: [f64; 2]) -> Self {
        Self { half_widths: widths.map(|width| width / 2.0), round: false, ..self }
    }

    /// Polarises a beam along a vector perpendicular to it.
    pub fn polarization(self, polarization: [f64; 3]) -> Self {
        Self { polarization: Some(polarization), ..self }
    }

    /// Sets the time at which the photons start.
    pub fn time(self, time: f64) -> Self {
        Self { time, ..self }
    }

    /// An error unless the source makes sense and the scene's tables have its wavelengths.
    pub fn validate(&self, scene: &Scene) -> Result<()> {
        self.emitter(0)?;
        self.wavelengths.iter().try_for_each(|&wavelength| scene.require_wavelength(wavelength))
    }

    fn emitter(&self, end: u64) -> Result<Emitter> {
        let Self { wavelengths, half_widths, .. } = *self;
        wavelengths.iter().try_for_each(|&wavelength| require_wavelength(wavelength))?;
        require!(
            wavelengths[0] <= wavelengths[1],
            "a range of wavelengths goes from the shorter to the longer"
        );
        require!(half_widths.iter().all(|half| *half >= 0.0), "a beam's size cannot be negative");
        let unit = |name: &str, vector: [f64; 3]| {
            DVec3::from(vector)
                .try_normalize()
                .ok_or_else(|| invalid!("the {name} cannot be {vector:?}"))
        };
        let mut frame = [DVec3::ZERO; 4];
        if let Some(direction) = self.direction {
            let direction = unit("direction", direction)?;
            let field = self
                .polarization
                .map(|field| perpendicular(unit("polarization", field)?, direction));
            let first = if direction.abs().max_position() == 0 { DVec3::Y } else { DVec3::X };
            let across = first.reject_from_normalized(direction).normalize();
            let spans = [across * half_widths[0], direction.cross(across) * half_widths[1]];
            frame = [direction, field.transpose()?.unwrap_or_default(), spans[0], spans[1]];
        } else {
            require!(
                self.polarization.is_none() && half_widths == [0.0; 2],
                "only a beam has a size or a polarization"
            );
        }
        let [position, residual] = split(self.position);
        let [a, b, c, d] = frame.map(|vector| with_fourth(vector.as_vec3().into(), 0.0));
        let vectors =
            [with_fourth(position, self.time as f32), with_fourth(residual, 0.0), a, b, c, d];
        require!(
            vectors.as_flattened().iter().all(|v| v.is_finite()),
            "a source's position, size and time must be finite"
        );
        let (wavelengths, round) =
            (wavelengths.map(|wavelength| wavelength as f32), self.round.into());
        Ok(Emitter { vectors, wavelengths, round, unused: 0, end, unused_too: 0 })
    }
}

/// The photons of a run: in each event, so many from each source.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Emission {
    pub(super) sources: Vec<(Source, u64)>,
    events: u32,
}

impl Emission {
    /// One event with `photons` photons from a source.
    pub fn new(source: Source, photons: u64) -> Self {
        Self { sources: vec![(source, photons)], events: 1 }
    }

    /// Adds another source to each event. Its photons are numbered after those before it.
    pub fn and(mut self, source: Source, photons: u64) -> Self {
        self.sources.push((source, photons));
        self
    }

    /// Sets the number of events.
    pub fn events(self, events: u32) -> Self {
        Self { events, ..self }
    }

    /// The photons in all events together.
    pub fn photons(&self) -> u64 {
        let per_event =
            self.sources.iter().fold(0, |sum: u64, source| sum.saturating_add(source.1));
        per_event.saturating_mul(self.events.into())
    }

    pub(super) fn emitters(&self) -> Result<Vec<Emitter>> {
        require!((1..1 << 63).contains(&self.photons()), "a run has from 1 to 2^63 photons");
        let mut end = 0;
        let emitter = |(source, photons): &(Source, u64)| {
            end += photons;
            source.emitter(end)
        };
        self.sources.iter().map(emitter).collect()
    }
}
