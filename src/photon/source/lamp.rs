//! Lamps: sources with a position, a spectrum and a time profile. Each model's file adds the
//! constructor of that model.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use glam::{DMat3, DVec3};

use super::generator::{EmitKernel, EventBlock};
use super::pattern::Pattern;
use crate::error::{Result, require};
use crate::mesh::{Mesh, SEGMENTS, Shape, Transform};
use crate::photon::optics::{Distribution, DistributionBuffer};

/// A lamp model in the kernels: its file under `cl/`, which defines the function `sample_NAME`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct LampKernel {
    pub name: &'static str,
    pub file: &'static str,
}

/// How a lamp distributes its photons over positions and directions.
pub(super) trait LampModel: Debug + Send + Sync + RefUnwindSafe {
    fn kernel(&self) -> LampKernel;

    /// The point that the kernel's positions are relative to.
    fn center(&self) -> [f64; 3];

    /// Validates the model and gives what its kernel reads. Longer data goes into `distributions`.
    /// A model that has no use for the `options` refuses them with [`BeamOptions::require_unset`].
    fn geometry(
        &self,
        options: &BeamOptions,
        distributions: &mut DistributionBuffer,
    ) -> Result<LampGeometry>;

    /// Checks what [`Self::second_pass`] needs.
    fn validate_second_pass(&self) -> Result<()> {
        Ok(())
    }

    /// A kernel that changes the photons of source `index` after the lamps' kernel has emitted
    /// them.
    fn second_pass(&self, _block: &EventBlock<'_>, _index: u32) -> Result<Option<EmitKernel>> {
        Ok(None)
    }
}

/// The part of the kernels' `Lamp` that a model fills in.
pub(super) struct LampGeometry {
    pub direction: DVec3,
    /// One minus the cosine of the half angle of a cone.
    pub versine: f64,
    /// Zero for unpolarised light.
    pub polarization: DVec3,
    /// The half axes of the emitting region, as columns.
    pub half_axes: DMat3,
    /// A flag or an offset whose meaning is up to the model.
    pub detail: u32,
    /// The offset of a table of intensities.
    pub profile: u32,
}

impl LampGeometry {
    pub const ZERO: Self = Self {
        direction: DVec3::ZERO,
        versine: 0.0,
        polarization: DVec3::ZERO,
        half_axes: DMat3::ZERO,
        detail: 0,
        profile: 0,
    };
}

/// The settings of a [`Source`] that apply only to a lamp with an axis.
#[derive(Clone, Debug, Default)]
pub(super) struct BeamOptions {
    pub half_widths: [f64; 2],
    pub is_rectangular: bool,
    pub across: Option<[f64; 3]>,
    pub pattern: Option<Pattern>,
    pub polarization: Option<[f64; 3]>,
}

impl BeamOptions {
    pub fn require_unset(&self) -> Result<()> {
        require!(
            self.half_widths == [0.0; 2] && self.across.is_none() && self.pattern.is_none(),
            "only a lamp with a direction, such as a beam or a cone, has a cross-section"
        );
        self.require_unpolarized()
    }

    pub fn require_unpolarized(&self) -> Result<()> {
        require!(self.polarization.is_none(), "only a beam has a polarization");
        Ok(())
    }
}

/// A lamp: where, in which directions, when and at which wavelengths photons start, in SI. Each
/// photon gets a random linear polarisation unless one is given.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    pub(super) model: Arc<dyn LampModel>,
    pub(super) options: BeamOptions,
    pub(super) wavelength: Distribution,
    pub(super) time: Distribution,
}

impl Source {
    pub(super) fn of(model: impl LampModel + 'static, wavelength: impl Into<Distribution>) -> Self {
        Self {
            model: Arc::new(model),
            options: BeamOptions::default(),
            wavelength: wavelength.into(),
            time: 0.0.into(),
        }
    }

    /// Gives a lamp that has a direction a circular aperture, uniformly lit.
    pub fn radius(self, radius: f64) -> Self {
        let options =
            BeamOptions { half_widths: [radius; 2], is_rectangular: false, ..self.options };
        Self { options, ..self }
    }

    /// Gives a lamp that has a direction a rectangular aperture, uniformly lit. The widths lie along the two
    /// axes that are most nearly perpendicular to it, in the order x, y, z.
    pub fn width(self, widths: [f64; 2]) -> Self {
        let half_widths = widths.map(|width| width / 2.0);
        Self { options: BeamOptions { half_widths, is_rectangular: true, ..self.options }, ..self }
    }

    /// Lights the rectangle of [`width`](Self::width) by a pattern.
    pub fn pattern(self, pattern: &Pattern) -> Self {
        Self { options: BeamOptions { pattern: Some(pattern.clone()), ..self.options }, ..self }
    }

    /// Turns it about its direction, so that the first side of its rectangle, and the azimuth 0 of a
    /// profile, are nearest to this vector. The second side is the direction times the first.
    pub fn across(self, across: [f64; 3]) -> Self {
        Self { options: BeamOptions { across: Some(across), ..self.options }, ..self }
    }

    /// Polarises a beam along a vector perpendicular to it.
    pub fn polarization(self, polarization: [f64; 3]) -> Self {
        Self { options: BeamOptions { polarization: Some(polarization), ..self.options }, ..self }
    }

    /// Sets the distribution of the photons' emission times.
    pub fn time(self, time: impl Into<Distribution>) -> Self {
        Self { time: time.into(), ..self }
    }

    /// Its position, or the centre of its shape's bounding box.
    pub fn center(&self) -> [f64; 3] {
        self.model.center()
    }
}

/// A shape's triangles, moved so that the centre of its bounding box is at zero.
pub(super) fn centered_mesh(shape: &Shape) -> Result<Mesh> {
    shape
        .transformed(&Transform::translation(shape.bounds().center().map(|c| -c)))
        .to_mesh(SEGMENTS)
}
