//! The registry of boundary conditions.
//!
//! To add one, write its `.rs` file here and, if it has device code, its `.cl` file in
//! `cl/lattice/boundary/kinds`, and list it below.

pub(super) mod flow_rate;
mod outflow;
mod periodic;
mod pressure;
mod slip;
mod symmetry;
mod velocity;
mod wall;
mod windkessel;

use super::definition::{AllowedSites, BoundaryDefinition, BoundaryRole, Requirement};
use crate::lattice::registry::registry;

registry! {
    /// A boundary condition, without its values.
    pub enum BoundaryKind: BoundaryDefinition {
        /// A no-slip wall, at rest or sliding.
        Wall => wall::DEFINITION,
        /// A free-slip wall.
        Slip => slip::DEFINITION,
        /// A plane of symmetry.
        Symmetry => symmetry::DEFINITION,
        /// An opening with a given velocity.
        Velocity => velocity::DEFINITION,
        /// An opening with a given pressure.
        Pressure => pressure::DEFINITION,
        /// A non-reflecting outlet.
        Outflow => outflow::DEFINITION,
        /// A face that is joined to the opposite one.
        Periodic => periodic::DEFINITION,
        /// An [opening](crate::lattice::Opening) with a given flow rate.
        FlowRate => flow_rate::DEFINITION,
        /// An opening with a given pressure, to which a Windkessel may add.
        Windkessel => windkessel::DEFINITION,
    }
}

impl BoundaryKind {
    /// Whether it can act on a whole face.
    pub fn suits_faces(self) -> bool {
        !matches!(self.definition().sites, AllowedSites::Openings)
    }

    /// Whether it takes a velocity.
    pub fn velocity(self) -> Requirement {
        self.definition().velocity
    }

    /// Whether it takes a pressure.
    pub fn pressure(self) -> Requirement {
        self.definition().pressure
    }

    /// Whether a case may [ramp](super::Boundary::ramp) its velocity or pressure up.
    pub fn takes_ramp(self) -> bool {
        self.definition().takes_ramp
    }

    /// Whether a case may give it the value of a scalar (a Dirichlet condition).
    pub fn takes_scalars(self) -> bool {
        self.definition().takes_scalars
    }

    /// Whether a case may give it the flux of a scalar (a Neumann condition).
    pub fn takes_scalar_flux(self) -> bool {
        self.takes_scalars() && self.is_impermeable()
    }

    /// Whether it is a wall to which the fluid sticks.
    pub fn is_no_slip(self) -> bool {
        self.definition().role == BoundaryRole::NoSlipWall
    }

    /// Whether it is a wall of any kind, or a plane of symmetry.
    pub fn is_impermeable(self) -> bool {
        self.definition().is_impermeable()
    }

    /// Whether it is an opening that sets the velocity.
    pub fn is_inlet(self) -> bool {
        self.definition().role == BoundaryRole::Inlet
    }

    /// Whether it is an opening that sets the pressure.
    pub fn is_outlet(self) -> bool {
        matches!(self.definition().role, BoundaryRole::Outlet { .. })
    }

    /// Whether it is an inlet or an outlet.
    pub fn is_open(self) -> bool {
        self.is_inlet() || self.is_outlet()
    }

    /// Whether it lets plane waves of sound leave.
    pub fn is_non_reflecting(self) -> bool {
        self.definition().role == BoundaryRole::Outlet { reflects_sound: false }
    }

    /// Whether it joins a face to the opposite one.
    pub fn is_periodic(self) -> bool {
        self.definition().role == BoundaryRole::Periodic
    }
}
