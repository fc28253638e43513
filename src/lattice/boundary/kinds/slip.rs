//! A free-slip wall by specular reflection.

use crate::lattice::boundary::definition::{
    AllowedSites, BoundaryDefinition, BoundaryRole, LinkScheme, Prescribes, Requirement,
};
use crate::lattice::geometry::LinkSource;

pub static DEFINITION: BoundaryDefinition = BoundaryDefinition {
    name: "slip",
    role: BoundaryRole::FreeSlipWall,
    velocity: Requirement::Unused,
    pressure: Requirement::Unused,
    takes_ramp: false,
    takes_scalars: true,
    sites: AllowedSites::Faces,
    source: LinkSource::Reflection,
    precedence: 4,
    prescribes: Prescribes::NormalVelocity,
    scheme: |_, link| LinkScheme::copy(link.other),
    kernel: None,
    correction: None,
};
