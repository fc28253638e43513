//! A non-reflecting outlet, after Rudy and Strikwerda, J. Comput. Phys. 36, 55 (1980): a pressure
//! boundary whose density follows the plane waves that leave.

use super::pressure;
use crate::lattice::boundary::definition::{
    AllowedSites, BoundaryDefinition, BoundaryRole, GroupCorrection, LinkGrouping, Prescribes,
    Requirement,
};
use crate::lattice::geometry::{GridSize, LinkSource, Patch};

pub static DEFINITION: BoundaryDefinition = BoundaryDefinition {
    name: "outflow",
    role: BoundaryRole::Outlet { reflects_sound: false },
    velocity: Requirement::Unused,
    pressure: Requirement::Required,
    takes_ramp: false,
    takes_scalars: true,
    sites: AllowedSites::Faces,
    source: LinkSource::Extrapolation,
    precedence: 3,
    prescribes: Prescribes::Nothing,
    scheme: pressure::scheme,
    kernel: Some("lattice/boundary/kinds/outflow.cl"),
    correction: Some(&WAVE_ABSORPTION),
};

/// How fast the outlet relaxes to its pressure, per crossing of the grid by sound. Poinsot and
/// Lele, J. Comput. Phys. 101, 104 (1992), find a quarter to a half best.
const RELAXATION: f64 = 0.3;

static WAVE_ABSORPTION: GroupCorrection = GroupCorrection {
    kernel: "absorb_outgoing_waves",
    function: Some("absorb_waves"),
    order: 0,
    period: 1,
    grouping: LinkGrouping::Patch { rate },
    is_needed: |_, _, links| links.all > 0,
};

fn rate(patch: &Patch, grid: GridSize) -> f64 {
    patch.face.map_or(0.0, |face| RELAXATION / 3f64.sqrt() / grid.cells[face.axis()] as f64)
}
