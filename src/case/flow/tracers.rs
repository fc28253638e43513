//! `[flow.tracers]`: Lagrangian particles that integrate a dose.

use crate::case::definition::{Count, Quantity, Value, table, words};
use crate::error::Result;
use crate::lattice::{Face, Release};
use crate::setup::flow::{FaceSetup, FlowGrid, TracerSetup};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// Lagrangian tracers, which integrate a dose on their way through the flow.
    Tracers as "tracers" {
        /// The dose rate, as a formula. A rate of 1 gives the residence time.
        required rate: Quantity,
        /// The number of tracers.
        optional count: Count = 20_000,
        /// The face through which they enter, which by default is the first `velocity` face.
        optional inlet: Face,
        /// When they start to enter, which by default is when the faces have ramped up.
        optional after: Quantity,
        /// For how long they enter.
        optional during: Quantity,
        /// The diffusivity of a random walk.
        optional diffusivity: Quantity = 0.0,
        /// The rate constant k of a survival exp(-k dose).
        optional inactivation: Quantity,
        /// The seed of their entry points and random walks.
        optional seed: Count = 0,
    }
}

words!(impl Face);

/// `fields` are the variables that the rate may use.
pub(super) fn read_tracers(
    value: Value<'_, Tracers>,
    grid: &FlowGrid,
    faces: &[FaceSetup],
    fields: &[&str],
) -> Result<TracerSetup> {
    let (table, scales) = (value.table()?, &grid.scales);
    let open = || faces.iter().filter(|own| own.kind.is_open()).map(|own| own.face);
    require_at!(
        value,
        open().next().is_some(),
        "tracers enter through an open face, and there is none"
    );
    let face = match faces.iter().find(|own| own.kind.is_inlet()) {
        Some(inlet) if !table.inlet().is_given() => inlet.face,
        _ => table.inlet().need()?.word_among("open face", open())?,
    };
    let rate = table.rate()?;
    let rate = rate.formula(rate.any_dimension(), &grid.variables(fields))?;
    let count = table.count().value(|count| count.count(1..=1 << 24))?;
    let ramp = faces.iter().filter_map(|own| own.ramp).fold(0.0, f64::max);
    let after = table.after().or(ramp, |time| Ok(grid.time(time.step(grid)?)))?;
    let during = table.during().or(0, |time| time.step(grid))?;
    let start = (after / scales.time_step()).round() as u64;
    let diffusivity = table.diffusivity().value(|own| own.positive(Dimension::DIFFUSIVITY))?;
    let per_step = scales.formula_to_lattice(&rate, 1.0 / scales.time_step());
    Ok(TracerSetup {
        location: value.location.clone(),
        release: Release::new(face, count as usize, per_step)
            .between(start, during)
            .diffusivity(diffusivity / scales.diffusivity())
            .seed(table.seed().value(|seed| seed.count(0..=u64::MAX))?),
        last_release: start.saturating_add(during),
        rate,
        inactivation: table.inactivation().read(|own| own.positive(own.any_dimension()))?,
    })
}
