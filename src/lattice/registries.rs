//! The collisions, subgrid models, boundary conditions and derived fields, by name.

use std::fmt;

use ndarray::ArrayD;

use super::{Boundary, Collision, Lattice, Precision, Region, Scales, Storage, TaskId};
use crate::Formula;
use crate::error::{Result, require};

macro_rules! registry {
    ($(#[$meta:meta])* $name:ident { $($(#[$own:meta])* $variant:ident => $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name { $($(#[$own])* $variant,)* }

        impl $name {
            /// Every one of them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in a case file.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The one that has this name.
            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.name() == name)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

registry! {
    /// A collision operator, without its parameters.
    CollisionModel {
        /// One relaxation time (Bhatnagar, Gross and Krook).
        Bgk => "bgk",
        /// Two relaxation times.
        Trt => "trt",
        /// Recursive regularisation.
        Regularized => "regularized",
        /// The cumulant collision.
        Cumulant => "cumulant",
    }
}

impl CollisionModel {
    /// The collision with this relaxation time.
    pub fn collision(self, tau: f64) -> Collision {
        match self {
            Self::Bgk => Collision::bgk(tau),
            Self::Trt => Collision::trt(tau),
            Self::Regularized => Collision::regularized(tau),
            Self::Cumulant => Collision::cumulant(tau),
        }
    }

    /// The collision for a stream that passes through an opening at up to `speed`.
    pub fn collision_for_stream(self, tau: f64, speed: f64) -> Collision {
        if self == Self::Trt { Collision::trt_for_stream(tau, speed) } else { self.collision(tau) }
    }

    /// Whether it resets the moments beyond the stress in every step. That damps the noise from
    /// cell to cell that makes the other models diverge at a high cell Reynolds number.
    pub fn damps_higher_moments(self) -> bool {
        matches!(self, Self::Regularized | Self::Cumulant)
    }

    /// The name of the smallest built-in [`Descriptor`](super::Descriptor) that it runs on.
    pub fn default_descriptor(self, dimensions: usize) -> &'static str {
        match (dimensions, self == Self::Cumulant) {
            (2, _) => "D2Q9",
            (_, true) => "D3Q27",
            (_, false) => "D3Q19",
        }
    }
}

registry! {
    /// A subgrid-scale model for large-eddy simulation (LES), without its constant.
    SubgridModel {
        /// An eddy viscosity in proportion to the strain rate.
        Smagorinsky => "smagorinsky",
    }
}

impl SubgridModel {
    /// The usual value of its constant.
    pub fn default_constant(self) -> f64 {
        Collision::LILLY
    }
}

impl Collision {
    /// Adds the eddy viscosity of a subgrid model with this constant.
    #[must_use]
    pub fn subgrid(self, model: SubgridModel, constant: f64) -> Self {
        match model {
            SubgridModel::Smagorinsky => self.smagorinsky(constant),
        }
    }

    /// The even and the odd relaxation time, if the collision sets the odd one by a magic parameter.
    /// Only then do bounce-back walls stay in place when the viscosity changes.
    pub fn two_relaxation_times(&self) -> Option<[f64; 2]> {
        self.two_times()
    }

    /// The relaxation time of the odd moments, without any eddy viscosity.
    pub fn odd_relaxation_time(&self) -> f64 {
        match self.two_times() {
            Some([_, odd]) => odd,
            None if self.model().damps_higher_moments() => 1.0,
            None => self.relaxation_time(),
        }
    }
}

impl Storage {
    /// Whether it can hold the state that this collision leaves.
    pub fn supports(self, model: CollisionModel) -> bool {
        self != Self::Moments || model == CollisionModel::Regularized
    }

    /// The collision to use with it when none is chosen.
    pub fn default_collision(self) -> CollisionModel {
        if self == Self::Moments { CollisionModel::Regularized } else { CollisionModel::Trt }
    }

    /// Whether it uses stochastic rounding in this precision, which keeps small changes on average
    /// and adds noise.
    pub fn rounds_stochastically(self, precision: Precision) -> bool {
        self == Self::Moments && precision == Precision::F16
    }
}

/// Whether a [`BoundaryKind`] takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// It has no use for the value.
    Unused,
    /// The value may be given.
    Optional,
    /// The value must be given.
    Required,
}

registry! {
    /// A boundary condition, without its values.
    BoundaryKind {
        /// A no-slip wall, at rest or sliding.
        Wall => "wall",
        /// A free-slip wall.
        Slip => "slip",
        /// A plane of symmetry.
        Symmetry => "symmetry",
        /// An opening with a given velocity.
        Velocity => "velocity",
        /// An opening with a given pressure.
        Pressure => "pressure",
        /// A non-reflecting outlet.
        Outflow => "outflow",
        /// A face that is joined to the opposite one.
        Periodic => "periodic",
    }
}

impl BoundaryKind {
    /// Whether it takes a velocity.
    pub fn velocity(self) -> Requirement {
        match (self.is_inlet(), self.is_no_slip()) {
            (true, _) => Requirement::Required,
            (_, true) => Requirement::Optional,
            _ => Requirement::Unused,
        }
    }

    /// Whether it takes a pressure.
    pub fn pressure(self) -> Requirement {
        if self.is_outlet() { Requirement::Required } else { Requirement::Unused }
    }

    /// Whether a case may [ramp](Boundary::ramp) its velocity or pressure up.
    pub fn takes_ramp(self) -> bool {
        matches!(self, Self::Wall | Self::Velocity | Self::Pressure)
    }

    /// Whether a case may give it the value of a scalar (a Dirichlet condition).
    pub fn takes_scalars(self) -> bool {
        !matches!(self, Self::Symmetry | Self::Periodic)
    }

    /// Whether a case may give it the flux of a scalar (a Neumann condition).
    pub fn takes_scalar_flux(self) -> bool {
        self.takes_scalars() && self.is_impermeable()
    }

    /// Whether it is a wall to which the fluid sticks.
    pub fn is_no_slip(self) -> bool {
        self == Self::Wall
    }

    /// Whether it is a wall of any kind, or a plane of symmetry.
    pub fn is_impermeable(self) -> bool {
        matches!(self, Self::Wall | Self::Slip | Self::Symmetry)
    }

    /// Whether it is an opening that sets the velocity.
    pub fn is_inlet(self) -> bool {
        self == Self::Velocity
    }

    /// Whether it is an opening that sets the pressure.
    pub fn is_outlet(self) -> bool {
        matches!(self, Self::Pressure | Self::Outflow)
    }

    /// Whether it is an inlet or an outlet.
    pub fn is_open(self) -> bool {
        self.is_inlet() || self.is_outlet()
    }

    /// Whether it lets plane waves of sound leave.
    pub fn is_non_reflecting(self) -> bool {
        self == Self::Outflow
    }

    /// Whether it joins a face to the opposite one.
    pub fn is_periodic(self) -> bool {
        self == Self::Periodic
    }

    /// The boundary with these values, in lattice units. An empty `velocity` is none. A periodic
    /// face has no boundary, since a face without a task is periodic.
    pub fn boundary(
        self,
        velocity: Vec<Formula>,
        pressure: Option<Formula>,
    ) -> Result<Option<Boundary>> {
        for (value, need, is_given) in [
            ("velocity", self.velocity(), !velocity.is_empty()),
            ("pressure", self.pressure(), pressure.is_some()),
        ] {
            require!(is_given || need != Requirement::Required, "`{self}` needs a {value}");
            require!(!is_given || need != Requirement::Unused, "`{self}` takes no {value}");
        }
        Ok(match self {
            Self::Wall => Some(Boundary::moving_wall(velocity)),
            Self::Slip | Self::Symmetry => Some(Boundary::slip()),
            Self::Velocity => Some(Boundary::velocity(velocity)),
            Self::Pressure => pressure.map(Boundary::pressure),
            Self::Outflow => pressure.map(Boundary::outflow),
            Self::Periodic => None,
        })
    }
}

registry! {
    /// A field that is computed from the velocity's gradient.
    DerivedField {
        /// The curl of the velocity.
        Vorticity => "vorticity",
        /// The Q-criterion, which is positive in a vortex.
        QCriterion => "q_criterion",
    }
}

impl DerivedField {
    /// The number of its components on a grid of two or three dimensions.
    pub fn components(self, dimensions: usize) -> usize {
        if self.is_axial() && dimensions == 3 { 3 } else { 1 }
    }

    /// Whether it is an axial vector: a rotation about each axis, and in a plane only about z.
    pub fn is_axial(self) -> bool {
        self == Self::Vorticity
    }

    /// Whether it takes both signs.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Vorticity | Self::QCriterion)
    }

    /// Its SI unit, such as `1/s`.
    pub fn unit(self) -> &'static str {
        if self == Self::Vorticity { "1/s" } else { "1/s²" }
    }

    /// Converts its values from lattice units to SI.
    pub fn to_si(self, values: ArrayD<f64>, scales: &Scales) -> ArrayD<f64> {
        values / scales.time_step().powi(if self == Self::Vorticity { 1 } else { 2 })
    }
}

/// A boundary whose formula is not finite where it cuts a link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoundaryFault {
    /// The boundary's task.
    pub task: TaskId,
    /// The indices of a fluid cell beside the place.
    pub cell: Vec<usize>,
}

/// What a wall prescribes of one quantity at one place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WallValue {
    /// The value at the present step.
    pub value: f64,
    /// Whether it changes with time.
    pub is_unsteady: bool,
}

impl Lattice {
    /// A derived field in lattice units, indexed like the moments.
    pub fn derived_in(&mut self, field: DerivedField, region: &Region) -> Result<ArrayD<f64>> {
        match field {
            DerivedField::Vorticity => self.vorticity_in(region),
            DerivedField::QCriterion => self.q_criterion_in(region),
        }
    }

    /// Prepares the next step, and returns a boundary whose formula is not finite, if there is one.
    /// Every other call that needs the step reports that as an error.
    pub fn boundary_fault(&mut self) -> Result<Option<BoundaryFault>> {
        let Err(error) = self.prepared() else { return Ok(None) };
        let text = error.to_string();
        let Some((name, cell)) = text.split_once(" is not finite beside cell ") else {
            return Err(error);
        };
        let cell = cell.split(['[', ']', ',', ' ']).filter_map(|n| n.parse().ok()).collect();
        let is_named = |&n: &usize| match &self.tasks[n].1 {
            super::Place::Face(face) => name.ends_with(face.name()),
            _ => name.ends_with(&format!("task {n}")),
        };
        let task = (0..self.tasks.len()).find(is_named).ok_or(error)?;
        Ok(Some(BoundaryFault { task: TaskId(task), cell }))
    }

    /// For each cell, the velocity along an axis that the wall which fills it prescribes at its
    /// centre. There is none for a fluid cell, or where the formula is not finite.
    pub fn wall_velocity(
        &mut self,
        cells: impl IntoIterator<Item = [usize; 3]>,
        axis: usize,
    ) -> Result<Vec<Option<WallValue>>> {
        require!(axis < 3, "an axis is 0, 1 or 2, not {axis}");
        self.wall_values(cells.into_iter(), axis).map(named_values)
    }

    /// The same for a scalar, where the wall prescribes its value.
    pub fn wall_scalar(
        &mut self,
        cells: impl IntoIterator<Item = [usize; 3]>,
        name: &str,
    ) -> Result<Vec<Option<WallValue>>> {
        self.wall_values(cells.into_iter(), 3 + self.scalar_index(name)?).map(named_values)
    }
}

fn named_values(all: Vec<Option<(f64, bool)>>) -> Vec<Option<WallValue>> {
    let named = |(value, is_unsteady)| WallValue { value, is_unsteady };
    all.into_iter().map(|own| own.map(named)).collect()
}
