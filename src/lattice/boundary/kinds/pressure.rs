//! A pressure boundary by the non-equilibrium extrapolation of Guo, Zheng and Shi, Chin. Phys. 11,
//! 366 (2002).

use crate::lattice::boundary::definition::{
    AllowedSites, BoundaryDefinition, BoundaryRole, LinkContext, LinkScheme, LinkTerm, OtherCell,
    Prescribes, Requirement,
};
use crate::lattice::geometry::{CutLink, LinkSource};

pub static DEFINITION: BoundaryDefinition = BoundaryDefinition {
    name: "pressure",
    role: BoundaryRole::Outlet { reflects_sound: true },
    velocity: Requirement::Unused,
    pressure: Requirement::Required,
    takes_ramp: true,
    takes_scalars: true,
    sites: AllowedSites::FacesAndCells,
    source: LinkSource::Extrapolation,
    precedence: 2,
    prescribes: Prescribes::Pressure,
    scheme,
    kernel: Some("lattice/boundary/kinds/pressure.cl"),
    correction: None,
};

static DENSITY_TERM: LinkTerm =
    LinkTerm { function: "mirror_density", other_cell: OtherCell::Extrapolated };
static BACKFLOW_TERM: LinkTerm =
    LinkTerm { function: "mirror_total_pressure", other_cell: OtherCell::Extrapolated };

/// Copies the next cell's population, with its density mirrored about the boundary's.
pub fn scheme(context: &LinkContext<'_>, link: &CutLink) -> LinkScheme {
    let term = if context.values.stabilizes_backflow { &BACKFLOW_TERM } else { &DENSITY_TERM };
    LinkScheme { term: Some(term), ..LinkScheme::copy(link.other) }
}
