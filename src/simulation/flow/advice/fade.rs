//! Whether the results are taken after the bodies have faded in.

use crate::setup::flow::FlowSetup;
use crate::simulation::log::Log;
use crate::text::figure;

const REMEDY: &str = "run longer, or shorten `flow.initial.fade`";

fn is_fading(flow: &FlowSetup, step: u64) -> bool {
    (step as f64) < flow.fade() && !flow.bodies.is_empty()
}

pub(super) fn advise_on_fade(flow: &FlowSetup, log: &mut Log<'_>) {
    if flow.stop.last_step().is_some_and(|last| is_fading(flow, last)) {
        log.warn(format_args!(
            "the run stops while the bodies are still fading in, so fluid passes through them; {REMEDY}"
        ));
    }
}

/// `step` is the one at which the run has ended.
pub(in crate::simulation::flow) fn review_fade(flow: &FlowSetup, step: u64, log: &mut Log<'_>) {
    let (grid, recording) = (&flow.grid, &flow.recording);
    if is_fading(flow, step) {
        // A stop that was known to be too early has had its warning before the run.
        if !flow.stop.last_step().is_some_and(|last| is_fading(flow, last)) {
            log.warn(format_args!(
                "the run ended while the bodies were still fading in, so fluid passes through them; {REMEDY}"
            ));
        }
        return;
    }
    let faded = grid.time(flow.fade() as u64);
    let forces = recording.forces.iter().map(|own| own.statistics_start(grid.time(step)));
    let mut starts = forces.chain(recording.averaging.map(|own| grid.time(own.after)));
    if !flow.bodies.is_empty() && starts.any(|start| start < faded) {
        log.warn(format_args!(
            "the means include times before the bodies had faded in at t = {} s; take them from a later `after`",
            figure(faded)
        ));
    }
}
