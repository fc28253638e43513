//! The doses that the tracers have when they leave.

use serde_json::{Value as Json, json};

use super::state::FlowState;
use crate::Columns;
use crate::error::Result;
use crate::lattice::Doses;
use crate::setup::flow::{FlowGrid, TracerSetup};
use crate::simulation::log::Log;
use crate::text::figure;

const QUANTILES: [(&str, f64); 5] =
    [("least", 0.0), ("p1", 0.01), ("p10", 0.1), ("p50", 0.5), ("p90", 0.9)];

impl FlowState {
    pub fn doses(&self) -> Result<Option<Doses>> {
        let both = self.setup.tracers.as_ref().zip(self.tracers.as_ref());
        both.map(|(setup, tracers)| setup.location.wrap(tracers.doses())).transpose()
    }
}

pub(crate) fn tracer_columns(doses: &Doses, grid: &FlowGrid) -> Columns {
    let (all, seconds) = (doses.tracers().iter(), grid.scales.time_step());
    (Columns::new().with("weight", all.clone().map(|tracer| tracer.weight)))
        .with("dose", all.clone().map(|tracer| tracer.dose))
        .with("time", all.clone().map(|tracer| tracer.age * seconds))
        .with("left", all.map(|tracer| tracer.has_left.into()))
}

/// The `tracers` part of the summary.
pub(super) fn summarize_tracers(
    setup: &TracerSetup,
    doses: &Doses,
    grid: &FlowGrid,
    log: &mut Log<'_>,
) -> Json {
    let Some(least) = doses.tracers().first() else {
        log.warn(format_args!(
            "{}: no tracer has come in; check `after`, and that the flow enters at `inlet`",
            setup.location
        ));
        return json!({ "count": 0 });
    };
    let left = doses.mean(|tracer| tracer.has_left.into());
    if left < 0.99 {
        log.warn(format_args!(
            "{} % of the tracers' flow has not left, and counts with its dose so far; stop later",
            figure(100.0 * (1.0 - left))
        ));
    }
    let mean = doses.mean(|tracer| tracer.dose);
    let reduction = setup.inactivation.map(|rate| doses.log_reduction(rate));
    let words = reduction.map_or(String::new(), |own| format!(", log reduction {}", figure(own)));
    let (shown_mean, shown_least) = (figure(mean), figure(least.dose));
    log.fact("tracers", format_args!("mean dose {shown_mean}, least {shown_least}{words}"));
    let mut dose: Json =
        QUANTILES.iter().map(|&(name, share)| (name, doses.quantile(share))).collect();
    dose["mean"] = mean.into();
    json!({
        "count": doses.tracers().len(),
        "left": left,
        "mean_time": doses.mean(|tracer| tracer.age) * grid.scales.time_step(),
        "dose": dose,
        "log_reduction": reduction,
    })
}
