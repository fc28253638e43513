//! A Gaussian beam, as a bundle of rays that has its width at every distance.

use super::beam;
use super::cone::cone_geometry;
use super::generator::{EmitKernel, EventBlock};
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source};
use crate::error::{Result, require};
use crate::photon::optics::{Distribution, DistributionBuffer};
use crate::schedule::Launch;

/// The shape of a Gaussian beam. See [`Source::gaussian_beam`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct GaussianBeam {
    waist: f64,
    focus: f64,
    divergence: Option<f64>,
}

impl GaussianBeam {
    /// The waist is its least radius, at which the irradiance has fallen to 1/e² of that on the axis.
    pub fn new(waist: f64) -> Self {
        Self { waist, focus: 0.0, divergence: None }
    }

    /// Sets how far ahead of the source the waist lies, if nothing refracts the beam. The default is 0.
    pub fn focus(self, focus: f64) -> Self {
        Self { focus, ..self }
    }

    /// Sets the half angle at which that radius grows far from the waist. The default is the limit of
    /// diffraction, λ / (π n waist), with the refractive index where the beam starts.
    pub fn divergence(self, half_angle: f64) -> Self {
        Self { divergence: Some(half_angle), ..self }
    }
}

#[derive(Debug)]
struct GaussianLamp {
    position: [f64; 3],
    direction: [f64; 3],
    beam: GaussianBeam,
}

impl Source {
    /// A Gaussian beam in the paraxial approximation. Its photons start in the plane through
    /// `position`.
    pub fn gaussian_beam(
        position: [f64; 3],
        direction: [f64; 3],
        beam: GaussianBeam,
        wavelength: impl Into<Distribution>,
    ) -> Self {
        Self::of(GaussianLamp { position, direction, beam }, wavelength)
    }
}

impl LampModel for GaussianLamp {
    fn kernel(&self) -> LampKernel {
        beam::KERNEL
    }

    fn center(&self) -> [f64; 3] {
        self.position
    }

    fn geometry(
        &self,
        options: &BeamOptions,
        distributions: &mut DistributionBuffer,
    ) -> Result<LampGeometry> {
        let GaussianBeam { waist, focus, divergence } = self.beam;
        require!(
            options.half_widths == [0.0; 2],
            "a Gaussian beam has a waist in place of a radius or a width"
        );
        require!((1e-9..1e9).contains(&waist), "a waist is from 1e-9 to 1e9 m");
        require!(focus.abs() < 1e12, "the focus is at most 1e12 m away");
        require!(
            divergence.is_none_or(|own| (1e-12..=1.0).contains(&own)),
            "a divergence is from 1e-12 to 1 rad"
        );
        cone_geometry(self.direction, 0.0, options, distributions)
    }

    fn second_pass(&self, block: &EventBlock<'_>, index: u32) -> Result<Option<EmitKernel>> {
        let (GaussianBeam { waist, focus, divergence }, scene, seed) =
            (self.beam, block.scene.clone(), block.seed);
        let program = scene.program("photon/source/gaussian_beam.cl")?;
        let bind = move |launch: Launch| {
            let shape = [waist, focus, divergence.map_or(0.0, f64::tan)].map(|own| own as f32);
            shape.into_iter().fold(scene.bind(launch.value(index), seed), Launch::value)
        };
        Ok(Some(EmitKernel { program, name: "spread_beam", bind: Box::new(bind) }))
    }
}
