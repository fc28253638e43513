//! An opening with a given flow rate, by halfway bounce-back.
//!
//! That rule passes exactly the wall's velocity along each link, so scaling the profile by its sum
//! over the links gives the flow rate in every step.

use std::sync::Arc;

use rayon::prelude::*;

use super::velocity;
use crate::Formula;
use crate::cluster::Ranks;
use crate::error::{Result, require};
use crate::lattice::boundary::definition::{
    AllowedSites, BoundaryDefinition, Prescribes, Requirement,
};
use crate::lattice::boundary::developed::DevelopedProfile;
use crate::lattice::boundary::values::{BoundaryValues, VelocityProfile};
use crate::lattice::geometry::{Classification, CutLink, LinkFinder};
use crate::lattice::model::LevelFrame;

pub static DEFINITION: BoundaryDefinition = BoundaryDefinition {
    name: "flow_rate",
    velocity: Requirement::Unused,
    sites: AllowedSites::Openings,
    prescribes: Prescribes::Nothing,
    ..velocity::DEFINITION
};

/// The links' flow rates are added up as integers in units of the profile's integral over this, so
/// that their order does not matter.
const SCALE: f64 = (1u64 << 48) as f64;

/// Gives a patch that has a flow rate its velocity and its profile.
pub fn set_velocity(
    values: &mut BoundaryValues,
    patch: usize,
    (finder, blocks): (LinkFinder<'_>, &[Classification]),
    (frame, ranks): (LevelFrame, &Ranks),
) -> Result<()> {
    let (map, dimensions) = (finder.map, finder.map.grid.dimensions);
    let Some(((rate, profile), opening)) =
        values.flow_rate.as_ref().zip(map.patches[patch].opening.as_ref())
    else {
        return Ok(());
    };
    let developed = (*profile == VelocityProfile::Developed)
        .then(|| DevelopedProfile::new(opening, dimensions));
    let integral = developed.as_ref().map_or(opening.area(dimensions), |own| own.flow_rate);
    let term = |link: &CutLink| {
        let c = finder.velocity(link.direction).as_dvec3();
        let speed =
            developed.as_ref().map_or(1.0, |own| own.at(map.grid.centre(link.cell) - c / 2.0));
        let weight = finder.descriptor.weights()[link.direction as usize];
        [(6.0 * weight * c.dot(opening.normal) * speed / integral * SCALE).round() as i64, 1]
    };
    let links = blocks.par_iter().flat_map(|own| &own.links);
    let links =
        links.filter(|own| own.intersection.boundary == patch && !map.level.is_overlap(own.cell));
    let mut sums = [links.map(term).reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]])];
    ranks.sum(&mut sums)?;
    // A level that has the opening only in its overlap takes the profile's own integral.
    let [[share, count]] = sums;
    require!(
        share > 0 || count == 0,
        "an opening is too small for these cells to pass its flow rate"
    );
    let total = if count > 0 { integral * share as f64 / SCALE } else { integral };
    let speed: Formula = rate.scaled(1.0 / (total * frame.measure(dimensions - 1)), 0.0);
    values.velocity = (0..dimensions).map(|k| speed.scaled(opening.normal[k], 0.0)).collect();
    values.profile = developed.map(Arc::new);
    Ok(())
}
