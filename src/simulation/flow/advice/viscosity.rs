//! Whether a varying viscosity stays within what the lattice can represent.

use serde_json::{Value as Json, json};

use crate::error::Result;
use crate::lattice::Lattice;
use crate::setup::flow::FlowSetup;
use crate::simulation::log::Log;
use crate::text::{figure, significant};

/// A thinning fluid is at its greatest viscosity on an axis or in a corner, where that does no harm.
const HARMLESS_SHARE: f64 = 0.05;

/// Says how many cells reach the bounds, and returns the `viscosity` of the summary.
pub(in crate::simulation::flow) fn review_viscosity(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    fluid_cells: usize,
    log: &mut Log<'_>,
) -> Result<Option<Json>> {
    let Some(varying) = &flow.varying_viscosity else { return Ok(None) };
    let (range, scales) = (lattice.viscosity_range()?, &flow.grid.scales);
    let [min, max] = [range.min, range.max].map(|own| own * scales.diffusivity());
    let (bounds @ [least, most], [low, high]) = (varying.law.bounds(), range.cells_at_bounds);
    let times = [scales.relaxation_time(least), flow.grid.finest_scales().relaxation_time(most)];
    let ([shortest, longest], [from, to]) =
        (times.map(|own| significant(own, 6)), [min, max].map(figure));
    log.fact(
        "viscosity",
        format_args!("from {from} to {to} m²/s; {low} cells are held at the relaxation time {shortest}, and {high} at {longest}"),
    );
    let limits = [
        (low, 0.0, "least", "use smaller cells, or give it a `min`"),
        (
            high,
            HARMLESS_SHARE,
            "greatest",
            "they flow more easily than they should, so lower `flow.mach`, which allows more",
        ),
    ];
    for (((cells, harmless, which, remedy), bound), is_given) in
        limits.into_iter().zip(bounds).zip(varying.is_given)
    {
        if !is_given && cells as f64 > harmless * fluid_cells as f64 {
            let (share, bound) =
                (significant(100.0 * cells as f64 / fluid_cells as f64, 2), figure(bound));
            log.warn(format_args!(
                "{}: {share} % of the fluid is held at {bound} m²/s, the {which} that the lattice allows; {remedy}",
                varying.location
            ));
        }
    }
    Ok(Some(json!({
        "min": min,
        "max": max,
        "bounds": bounds,
        "relaxation_time_bounds": times,
        "cells_at_bounds": range.cells_at_bounds,
    })))
}
