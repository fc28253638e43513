//! A collision operator with its relaxation times and its subgrid model.

use bytemuck::{Pod, Zeroable};

use super::operator::OddRelaxation;
use super::{CollisionModel, trt};
use crate::device::Source;
use crate::error::{Result, require};
use crate::lattice::model::{Descriptor, LevelFrame, SubgridModel};

/// `Rates` in `cl/lattice/model/collision/operator.cl`, in double precision.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rates {
    pub even: f64,
    pub odd: f64,
    pub subgrid: f64,
    pub magic: f64,
}

/// How populations relax toward equilibrium. The viscosity is `(tau - 0.5) / 3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collision {
    model: CollisionModel,
    tau: f64,
    odd: Option<OddRelaxation>,
    /// The speed of the stream for which the odd relaxation was chosen.
    stream: Option<f64>,
    /// The subgrid model and its constant.
    subgrid: Option<(SubgridModel, f64)>,
}

impl CollisionModel {
    /// The collision with this relaxation time.
    pub fn collision(self, tau: f64) -> Collision {
        Collision::new(self, tau, None)
    }

    /// The collision for a stream that passes through an opening at up to `speed`. It differs from
    /// [`CollisionModel::collision`] if the model has free parameters that make such a stream
    /// stabler.
    pub fn collision_for_stream(self, tau: f64, speed: f64) -> Collision {
        Collision::new(self, tau, Some(speed))
    }
}

impl Collision {
    /// Lilly's value of Smagorinsky's constant, for isotropic turbulence.
    pub const LILLY: f64 = 0.17;

    fn new(model: CollisionModel, tau: f64, stream: Option<f64>) -> Self {
        Self {
            model,
            tau,
            odd: (model.definition().odd_relaxation)(tau, stream),
            stream,
            subgrid: None,
        }
    }

    /// BGK: one relaxation time (Bhatnagar, Gross and Krook).
    pub fn bgk(tau: f64) -> Self {
        CollisionModel::Bgk.collision(tau)
    }

    /// TRT: two relaxation times, with the second chosen so that walls do not move with the
    /// viscosity.
    pub fn trt(tau: f64) -> Self {
        CollisionModel::Trt.collision(tau)
    }

    /// TRT for a stream that enters through an opening at up to this speed. Up to a cell Reynolds
    /// number of 6 it has the magic parameter of [`Collision::trt`]. Above that the parameter
    /// falls, which keeps the stream stabler than BGK does, with walls where BGK has them.
    pub fn trt_for_stream(tau: f64, speed: f64) -> Self {
        CollisionModel::Trt.collision_for_stream(tau, speed)
    }

    /// TRT with the magic parameter `(tau - 0.5) * (tau_odd - 0.5)`. The default is 3/16.
    pub fn trt_with_magic(tau: f64, magic: f64) -> Self {
        Self { odd: Some(trt::with_magic(magic)), ..Self::trt(tau) }
    }

    /// The regularised collision, which relaxes the stress and rebuilds the higher moments from it.
    /// It is stabler at a low viscosity.
    pub fn regularized(tau: f64) -> Self {
        CollisionModel::Regularized.collision(tau)
    }

    /// The cumulant collision, which is stabler still. It needs D3Q27 or D2Q9.
    pub fn cumulant(tau: f64) -> Self {
        CollisionModel::Cumulant.collision(tau)
    }

    /// Adds Smagorinsky's eddy viscosity, `constant²` times the strain rate, for large-eddy
    /// simulation (LES). Both rates of TRT then follow it.
    #[must_use]
    pub fn smagorinsky(self, constant: f64) -> Self {
        self.subgrid(SubgridModel::Smagorinsky, constant)
    }

    /// Adds the eddy viscosity of a subgrid model with this constant.
    #[must_use]
    pub fn subgrid(self, model: SubgridModel, constant: f64) -> Self {
        Self { subgrid: Some((model, constant)), ..self }
    }

    /// Its operator.
    pub fn model(&self) -> CollisionModel {
        self.model
    }

    /// The relaxation time of the stress, without any eddy viscosity.
    pub fn relaxation_time(&self) -> f64 {
        self.tau
    }

    /// The kinematic viscosity, without any eddy viscosity.
    pub fn viscosity(&self) -> f64 {
        (self.tau - 0.5) / 3.0
    }

    /// The even and the odd relaxation time, if the collision sets the odd one by a magic
    /// parameter. Only then do bounce-back walls stay in place when the viscosity changes.
    pub fn two_relaxation_times(&self) -> Option<[f64; 2]> {
        let odd = self.odd.filter(|_| !self.has_subgrid())?;
        Some([self.tau, 0.5 + odd.magic / (self.tau - 0.5)])
    }

    /// The relaxation time of the odd moments, without any eddy viscosity.
    pub fn odd_relaxation_time(&self) -> f64 {
        match self.two_relaxation_times() {
            Some([_, odd]) => odd,
            None if self.model.damps_higher_moments() => 1.0,
            None => self.tau,
        }
    }

    /// The collision with the same viscosity on a finer level. A subgrid model keeps its constant,
    /// so its filter is as wide as that level's cells.
    pub(in crate::lattice) fn on_level(&self, frame: &LevelFrame) -> Self {
        let finer = Self::new(self.model, 0.5 + (self.tau - 0.5) * frame.ratio(), self.stream);
        let odd = if self.stream.is_some() { finer.odd } else { self.odd };
        Self { odd, subgrid: self.subgrid, ..finer }
    }

    pub(in crate::lattice) fn has_subgrid(&self) -> bool {
        self.subgrid.is_some()
    }

    /// The share of a velocity inlet's correction for inertia that it needs.
    pub(in crate::lattice) fn inlet_correction(&self) -> f64 {
        self.odd.map_or(0.0, |odd| odd.inlet_correction)
    }

    /// That correction needs the relaxation time of the inlet's own cells.
    pub(in crate::lattice) fn without_inlet_correction(self) -> Self {
        Self { odd: self.odd.map(|own| OddRelaxation { inlet_correction: 0.0, ..own }), ..self }
    }

    pub(in crate::lattice) fn rates(&self) -> Rates {
        let [even, odd] = self.two_relaxation_times().unwrap_or([self.tau; 2]);
        let coefficient =
            |(model, constant): (SubgridModel, f64)| (model.definition().coefficient)(constant);
        let magic = self.odd.filter(|_| !self.has_subgrid()).map_or(0.0, |own| own.magic);
        let subgrid = self.subgrid.map_or(0.0, coefficient);
        Rates { even: 1.0 / even, odd: 1.0 / odd, subgrid, magic }
    }

    /// Appends the kernel files of its subgrid model and its operator. With `at_walls`, the
    /// cells take the eddy viscosity of a wall model too.
    pub(in crate::lattice) fn include(&self, source: Source, at_walls: bool) -> Source {
        let source = source.switch("WALL_MODEL", at_walls);
        let subgrid = self.subgrid.map(|(model, _)| model.definition().kernel);
        let files = subgrid.into_iter().chain([self.model.definition().kernel]);
        files.fold(source.switch("SUBGRID", self.has_subgrid()), Source::include)
    }

    pub(in crate::lattice) fn check(&self, descriptor: &Descriptor) -> Result<()> {
        let Self { model, tau, odd, subgrid, .. } = *self;
        require!(tau > 0.5 && tau.is_finite(), "the relaxation time must be above 0.5, not {tau}");
        require!(
            odd.is_none_or(|odd| odd.magic > 0.0 && odd.magic.is_finite()),
            "the magic parameter must be positive"
        );
        if let Some((model, constant)) = subgrid {
            (model.definition().check)(constant)?;
        }
        (model.definition().check)(descriptor)
    }
}
