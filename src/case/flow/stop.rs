//! `[flow.stop]`.

use crate::case::definition::{Count, Quantity, Table, table};
use crate::error::Result;
use crate::setup::flow::{self, FlowGrid, MOST_STEPS, StoppedBy};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// When a flow stops. The first condition that is met ends the run.
    Stop as "stop" {
        /// The simulated time.
        optional time: Quantity,
        /// The number of time steps.
        optional steps: Count,
        /// The relative change during one flow-through time below which the flow is steady.
        optional steady: Quantity,
        /// The relative standard error, such as "1 %", that each mean force must reach.
        optional error: Quantity,
    }
}

pub(super) fn read_stop(table: Table<'_, Stop>, grid: &FlowGrid) -> Result<flow::Stop> {
    let steps = table.steps().read(|steps| steps.count(0..=MOST_STEPS))?;
    let time = table.time().read(|time| {
        let steps = grid.step_at(time.positive(Dimension::TIME)?).max(1.0);
        require_at!(
            time,
            steps <= MOST_STEPS as f64,
            "that is {steps:e} steps; check the time and `flow.speed`"
        );
        Ok(steps as u64)
    })?;
    let limits = [(steps, StoppedBy::Steps), (time, StoppedBy::Time)].into_iter();
    let limit = limits.filter_map(|(last, key)| Some((last?, key))).min_by_key(|limit| limit.0);
    let steady = table.steady().read(|change| change.positive(Dimension::NUMBER))?;
    let error = table.error().read(|value| {
        let error = value.positive(Dimension::NUMBER)?;
        require_at!(
            value,
            error < 1.0,
            "this is a share of the force, such as 0.01 or \"1 %\", and is {error}"
        );
        Ok(error)
    })?;
    require_at!(
        table,
        limit.is_some() || steady.is_some() || error.is_some(),
        "the run would never end; give `time`, `steps`, `steady` or `error`"
    );
    Ok(flow::Stop { limit, steady, error })
}
