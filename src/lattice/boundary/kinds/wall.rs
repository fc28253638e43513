//! A no-slip wall by interpolated bounce-back, with a mass correction where it is curved.

use crate::lattice::boundary::bounce_back::{bouzidi, parametrized};
use crate::lattice::boundary::definition::{
    AllowedSites, BoundaryDefinition, BoundaryRole, GroupCorrection, LinkContext, LinkGrouping,
    LinkScheme, LinkTerm, OtherCell, Prescribes, Requirement,
};
use crate::lattice::geometry::{CutLink, LinkSource};

pub static DEFINITION: BoundaryDefinition = BoundaryDefinition {
    name: "wall",
    role: BoundaryRole::NoSlipWall,
    velocity: Requirement::Optional,
    pressure: Requirement::Unused,
    takes_ramp: true,
    takes_scalars: true,
    sites: AllowedSites::Anywhere,
    source: LinkSource::BounceBack,
    precedence: 1,
    prescribes: Prescribes::Velocity,
    scheme,
    kernel: Some("lattice/boundary/kinds/wall.cl"),
    correction: Some(&MASS_CORRECTION),
};

static OWN_TERM: LinkTerm = LinkTerm { function: "add_own_term", other_cell: OtherCell::Unused };

/// The two sides of a thin wall are separate groups, so what one side loses never goes to the
/// other. So is a modelled wall's part in a narrow gap, where the return of what the slip loses
/// elsewhere would build up a pressure.
static MASS_CORRECTION: GroupCorrection = GroupCorrection {
    kernel: "correct_wall_mass",
    function: None,
    order: 1,
    // An odd period samples steps of both parities.
    period: 15,
    grouping: LinkGrouping::ConnectedCells,
    is_needed: |patch, values, links| {
        let slips = values.moves() || patch.topology.has_wall_model;
        match patch.face {
            None => links.interpolating > 0 || slips,
            // An interface disturbs the flow at a modelled face, which yields to that.
            Some(_) => patch.topology.has_wall_model && links.are_on_refined_grid,
        }
    },
};

/// Bouzidi's rule, or with two relaxation times the rule whose wall does not move with the
/// viscosity.
pub fn scheme(context: &LinkContext<'_>, link: &CutLink) -> LinkScheme {
    let (finder, fraction) = (context.finder, link.intersection.fraction);
    let linear =
        |fraction| LinkScheme { factors: bouzidi(fraction, 1.0), other: link.other, term: None };
    let times = context.collision_at(link.cell).and_then(|own| own.two_relaxation_times());
    // Halfway along the link, every rule is plain bounce-back.
    let Some([tau, _]) = times.filter(|_| fraction != 0.5) else { return linear(fraction) };
    // A wall nearer than halfway already interpolates with the upstream population.
    let upstream =
        if fraction < 0.5 { Some(link.other) } else { finder.upstream(link.cell, link.direction) };
    let Some(upstream) = upstream else {
        // Between two walls one cell apart, the parametrized rule reduces to plain bounce-back.
        let far = finder.map.intersection(link.cell, finder.velocity(link.direction));
        let is_in_gap = far.is_some_and(|far| finder.map.topology(&far).is_impermeable);
        return linear(if is_in_gap { 0.5 } else { fraction });
    };
    let is_at_opening = finder.map.faces_at(link.cell).any(|face| !face.is_impermeable);
    match parametrized(fraction, tau, is_at_opening) {
        Some(factors) => LinkScheme { factors, other: upstream, term: Some(&OWN_TERM) },
        None => linear(fraction),
    }
}
