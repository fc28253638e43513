//! An opening that holds a pressure by anti-bounce-back, after Ginzburg, Verhaeghe and d'Humières,
//! Commun. Comput. Phys. 3, 427 (2008). A Windkessel of up to three elements adds to that pressure.
//!
//! The rule sets the momentum flux along each link, so it needs no cell in line with the normal.

use crate::lattice::boundary::definition::{
    AllowedSites, BoundaryDefinition, BoundaryRole, GroupCorrection, LinkContext, LinkGrouping,
    LinkScheme, LinkTerm, OtherCell, Prescribes, Requirement,
};
use crate::lattice::geometry::{CutLink, LinkSource, PopulationAt};

pub static DEFINITION: BoundaryDefinition = BoundaryDefinition {
    name: "windkessel",
    role: BoundaryRole::Outlet { reflects_sound: true },
    velocity: Requirement::Unused,
    pressure: Requirement::Required,
    takes_ramp: true,
    takes_scalars: true,
    sites: AllowedSites::Openings,
    source: LinkSource::BounceBack,
    precedence: 2,
    prescribes: Prescribes::Nothing,
    scheme,
    kernel: Some("lattice/boundary/kinds/windkessel.cl"),
    correction: Some(&CIRCUIT),
};

static TRACTION: LinkTerm = LinkTerm { function: "add_momentum_flux", other_cell: OtherCell::Read };
static BACKFLOW: LinkTerm =
    LinkTerm { function: "add_stabilized_momentum_flux", other_cell: OtherCell::Read };

static CIRCUIT: GroupCorrection = GroupCorrection {
    kernel: "solve_windkessels",
    function: None,
    order: 2,
    period: 1,
    grouping: LinkGrouping::Outlet,
    is_needed: |_, _, _| true,
};

fn scheme(context: &LinkContext<'_>, link: &CutLink) -> LinkScheme {
    let ahead = context.finder.upstream(link.cell, link.direction);
    LinkScheme {
        factors: [-1.0, 0.0, 1.0],
        other: ahead.unwrap_or(PopulationAt { offset: [0; 3], ..link.other }),
        term: Some(if context.values.stabilizes_backflow { &BACKFLOW } else { &TRACTION }),
    }
}
