//! How populations relax toward equilibrium.

use std::f64::consts::SQRT_2;

use super::Descriptor;
use crate::device::Source;
use crate::error::{Result, require};

/// Puts a bounce-back wall exactly halfway in a channel, whatever the viscosity.
const HALFWAY_MAGIC: f64 = 3.0 / 16.0;
/// With that value a sheared stream from an inlet diverges at a cell Reynolds number of 10 to 16.
/// From this one on, the magic parameter falls as its fourth power.
const STEADY_CELL_REYNOLDS: f64 = 6.0;
/// The odd relaxation time stays this far above ½, which damps the noise that BGK leaves.
const LEAST_ODD_TIME: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Model {
    Bgk,
    Trt {
        magic: f64,
        /// The share of an inlet's correction for inertia that is applied.
        inertia: f64,
    },
    Regularized,
    Cumulant,
}

/// How populations relax toward equilibrium. The viscosity is `(tau - 0.5) / 3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collision {
    model: Model,
    tau: f64,
    smagorinsky: Option<f64>,
}

impl Collision {
    /// Lilly's value of Smagorinsky's constant, for isotropic turbulence.
    pub const LILLY: f64 = 0.17;

    /// One relaxation time (Bhatnagar, Gross and Krook).
    pub fn bgk(tau: f64) -> Self {
        Self { model: Model::Bgk, tau, smagorinsky: None }
    }

    /// Two relaxation times, with the second chosen so that walls do not move with the viscosity.
    pub fn trt(tau: f64) -> Self {
        Self::trt_with_magic(tau, HALFWAY_MAGIC)
    }

    /// Two relaxation times for a stream that enters through an opening at up to this speed. Up to a
    /// cell Reynolds number of 6 it has the magic parameter of [`Collision::trt`]. Above that the
    /// parameter falls, which keeps the stream stabler than BGK does, with walls where BGK has them.
    pub fn trt_for_stream(tau: f64, speed: f64) -> Self {
        let cell_reynolds = speed.abs() / Self::bgk(tau).viscosity();
        let stable = HALFWAY_MAGIC * (STEADY_CELL_REYNOLDS / cell_reynolds).powi(4);
        let least = (tau - 0.5) * (tau - 0.5).max(LEAST_ODD_TIME);
        let magic = stable.max(least).min(HALFWAY_MAGIC);
        // Creeping flow needs no correction, and without one no result depends on the time step.
        let inertia = cell_reynolds.powi(2).min(1.0);
        Self { model: Model::Trt { magic, inertia }, ..Self::bgk(tau) }
    }

    /// Two relaxation times, with `magic = (tau - 0.5) * (tau_odd - 0.5)`. The default is 3/16.
    pub fn trt_with_magic(tau: f64, magic: f64) -> Self {
        Self { model: Model::Trt { magic, inertia: 1.0 }, ..Self::bgk(tau) }
    }

    /// Relaxes the stress and rebuilds the rest from it, which is stabler at a low viscosity.
    pub fn regularized(tau: f64) -> Self {
        Self { model: Model::Regularized, ..Self::bgk(tau) }
    }

    /// The same in cumulants, which is stabler still. It needs D3Q27 or D2Q9.
    pub fn cumulant(tau: f64) -> Self {
        Self { model: Model::Cumulant, ..Self::bgk(tau) }
    }

    /// Adds Smagorinsky's eddy viscosity, `constant²` times the strain rate, for the turbulence
    /// that the cells are too coarse for. Both rates of TRT then follow it.
    #[must_use]
    pub fn smagorinsky(self, constant: f64) -> Self {
        Self { smagorinsky: Some(constant), ..self }
    }

    /// Its operator.
    pub fn model(&self) -> super::CollisionModel {
        match self.model {
            Model::Bgk => super::CollisionModel::Bgk,
            Model::Trt { .. } => super::CollisionModel::Trt,
            Model::Regularized => super::CollisionModel::Regularized,
            Model::Cumulant => super::CollisionModel::Cumulant,
        }
    }

    /// The relaxation time of the stress, without any eddy viscosity.
    pub fn relaxation_time(&self) -> f64 {
        self.tau
    }

    /// The kinematic viscosity, without any eddy viscosity.
    pub fn viscosity(&self) -> f64 {
        (self.tau - 0.5) / 3.0
    }

    pub(crate) fn is_regularized(&self) -> bool {
        self.model == Model::Regularized
    }

    pub(super) fn has_subgrid(&self) -> bool {
        self.smagorinsky.is_some()
    }

    /// The even and the odd relaxation time, if the collision keeps them apart.
    pub(crate) fn two_times(&self) -> Option<[f64; 2]> {
        match self.model {
            Model::Trt { magic, .. } if !self.has_subgrid() => {
                Some([self.tau, 0.5 + magic / (self.tau - 0.5)])
            }
            _ => None,
        }
    }

    /// The share of an inlet's correction for inertia that it needs.
    pub(super) fn inertia(&self) -> f64 {
        if let Model::Trt { inertia, .. } = self.model { inertia } else { 0.0 }
    }

    /// The fields of `Rates` in `cl/lattice/collision.cl`.
    pub(super) fn rates(&self) -> [f64; 3] {
        let [even, odd] = self.two_times().unwrap_or([self.tau; 2]);
        [1.0 / even, 1.0 / odd, 18.0 * SQRT_2 * self.smagorinsky.unwrap_or(0.0).powi(2)]
    }

    pub(super) fn define(&self, source: Source) -> Source {
        source
            .switch("REGULARIZED", self.model == Model::Regularized)
            .switch("CUMULANT", self.model == Model::Cumulant)
            .switch("SUBGRID", self.has_subgrid())
    }

    pub(super) fn check(&self, descriptor: &Descriptor) -> Result<()> {
        let Self { model, tau, smagorinsky } = *self;
        require!(tau > 0.5 && tau.is_finite(), "the relaxation time must be above 0.5, not {tau}");
        if let Model::Trt { magic, .. } = model {
            require!(magic > 0.0 && magic.is_finite(), "the magic parameter must be positive");
        }
        require!(
            smagorinsky.is_none_or(|constant| constant > 0.0 && constant <= 1.0),
            "Smagorinsky's constant lies between 0 and 1; 0.1 to 0.2 is usual"
        );
        require!(
            model != Model::Cumulant || descriptor.is_product(),
            "the cumulant collision needs every moment, and {} lacks some; use D3Q27",
            descriptor.name()
        );
        Ok(())
    }
}
