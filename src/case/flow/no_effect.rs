//! Warnings for keys of `[flow]` that are valid but cannot take effect in this case.

use crate::Formula;
use crate::case::context::Context;
use crate::case::definition::{Quantity, Value};
use crate::error::Result;
use crate::setup::flow::FlowSetup;
use crate::text::figure;
use crate::units::Dimension;

/// The `after` and `every` keys of one table.
pub(super) struct Times<'a> {
    /// The `after` key, and the name of the results that are missing if the run stops earlier.
    pub after: Option<(Value<'a, Quantity>, &'static str)>,
    pub every: Option<Value<'a, Quantity>>,
}

pub(super) fn review_times(
    context: &Context<'_>,
    flow: &FlowSetup,
    times: Times<'_>,
) -> Result<()> {
    let (grid, step) = (&flow.grid, flow.grid.scales.time_step());
    if let Some(((after, lacking), last)) = times.after.zip(flow.stop.last_step())
        && after.step(grid)? > last
    {
        let stop = figure(grid.time(last));
        let reason = format!("the run stops at {stop} s, so there are no {lacking}");
        context.warn_of_no_effect(Some(after), reason);
    }
    if let Some(every) = times.every
        && every.positive(Dimension::TIME)? < step / 2.0
    {
        let step = figure(step);
        context.warn(
            every.location,
            format_args!("this is less than a time step of {step} s, so every step is taken"),
        );
    }
    Ok(())
}

pub(super) fn review_fade(
    context: &Context<'_>,
    flow: &FlowSetup,
    fade: Option<Value<'_, Quantity>>,
) {
    let fade = fade.filter(|_| flow.fade() > 0.0);
    if flow.bodies.is_empty() {
        context.warn_of_no_effect(fade, "there is no body");
    } else if flow.initial.iter().all(|own| own.velocity.is_empty()) {
        context
            .warn_of_no_effect(fade, "there is no initial `velocity` for the bodies to fade into");
    }
}

pub(super) fn review_ramps(context: &Context<'_>, flow: &FlowSetup) {
    for face in flow.faces.iter().filter(|face| face.ramp.is_some()) {
        let pressure = face.pressure.as_ref().and_then(Formula::constant);
        if pressure == Some(flow.grid.scales.reference_pressure()) {
            context.warn(&face.location, "its `ramp` has no effect, since its pressure is the mean of all faces that hold one");
        }
    }
}

pub(super) fn review_steady(context: &Context<'_>, flow: &FlowSetup, steady: Value<'_, Quantity>) {
    let (last_change, Some(location)) = flow.last_change() else { return };
    let (end, remedy) = match flow.stop.last_step() {
        Some(last) => (last, ""),
        None => (flow.long_run(), "; give a `time` too"),
    };
    if last_change > end {
        let (time, key) = (figure(flow.grid.time(end)), &location.key);
        context.warn(steady.location, format_args!("this cannot end the run by {time} s, since a formula of `{key}` is still changing then{remedy}"));
    }
}
