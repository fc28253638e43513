//! A velocity inlet (a Dirichlet condition) by bounce-back.

use super::wall;
use crate::lattice::boundary::bounce_back;
use crate::lattice::boundary::definition::{
    AllowedSites, BoundaryDefinition, BoundaryRole, LinkContext, LinkScheme, LinkTerm, OtherCell,
    Prescribes, Requirement,
};
use crate::lattice::geometry::{CutLink, LinkSource};
use crate::lattice::storage::Precision;

pub static DEFINITION: BoundaryDefinition = BoundaryDefinition {
    name: "velocity",
    role: BoundaryRole::Inlet,
    velocity: Requirement::Required,
    pressure: Requirement::Unused,
    takes_ramp: true,
    takes_scalars: true,
    sites: AllowedSites::Anywhere,
    source: LinkSource::BounceBack,
    precedence: 0,
    prescribes: Prescribes::Velocity,
    scheme,
    kernel: Some("lattice/boundary/kinds/velocity.cl"),
    correction: None,
};

static INLET_TERM: LinkTerm =
    LinkTerm { function: "add_inlet_term", other_cell: OtherCell::Unused };

/// A moving wall's rule, except where TRT needs the inlet's correction for inertia.
fn scheme(context: &LinkContext<'_>, link: &CutLink) -> LinkScheme {
    let collision = context.collision_at(link.cell);
    match collision.and_then(|own| Some((own.two_relaxation_times()?, own.inlet_correction()))) {
        Some(([_, odd], share)) if is_inflow(context, link) => {
            let most = if context.precision == Precision::F16 { 2.0 } else { 16.0 };
            let factors = bounce_back::inlet(odd, share, most);
            LinkScheme { factors, other: link.other, term: Some(&INLET_TERM) }
        }
        Some(_) | None => wall::scheme(context, link),
    }
}

/// Whether fluid is blown through the link's face. Where two velocity faces meet, a cell's links
/// are divided between them, and the inlet's rule would not conserve mass.
fn is_inflow(context: &LinkContext<'_>, link: &CutLink) -> bool {
    let faces = context.finder.map.faces_at(link.cell);
    context.patch.face.is_some_and(|face| context.values.moves_along(face.axis()))
        && faces.filter(|face| face.bounces_back() && !face.is_impermeable).count() == 1
}
