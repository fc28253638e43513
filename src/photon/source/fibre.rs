//! The end of a multimode step-index fibre.

use super::beam;
use super::cone::cone_geometry;
use super::generator::{EmitKernel, EventBlock};
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source};
use crate::error::{Result, require};
use crate::photon::optics::{Distribution, DistributionBuffer};
use crate::schedule::Launch;

#[derive(Debug)]
struct FibreLamp {
    position: [f64; 3],
    direction: [f64; 3],
    numerical_aperture: f64,
}

impl Source {
    /// The end of a fibre whose `core` has this diameter. The radiance is uniform over that, and over
    /// the directions whose sine, times the refractive index ahead, is within the numerical aperture.
    pub fn fibre(
        position: [f64; 3],
        direction: [f64; 3],
        core: f64,
        numerical_aperture: f64,
        wavelength: impl Into<Distribution>,
    ) -> Self {
        Self::of(FibreLamp { position, direction, numerical_aperture }, wavelength)
            .radius(core / 2.0)
    }
}

impl LampModel for FibreLamp {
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
        require!(
            (1e-6..=4.0).contains(&self.numerical_aperture),
            "a numerical aperture is from 1e-6 to 4, not {}",
            self.numerical_aperture
        );
        options
            .require_unpolarized()
            .and_then(|()| cone_geometry(self.direction, 0.0, options, distributions))
    }

    fn second_pass(&self, block: &EventBlock<'_>, index: u32) -> Result<Option<EmitKernel>> {
        let (aperture, scene, seed) =
            (self.numerical_aperture as f32, block.scene.clone(), block.seed);
        let program = scene.program("photon/source/fibre.cl")?;
        let bind = move |launch: Launch| scene.bind(launch.value(index), seed).value(aperture);
        Ok(Some(EmitKernel { program, name: "fill_aperture", bind: Box::new(bind) }))
    }
}
