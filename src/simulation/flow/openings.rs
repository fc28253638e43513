//! What passes through the openings, in SI.

use serde_json::{Map as Object, Value as Json, json};

use super::state::FlowState;
use crate::error::Result;
use crate::lattice::{Lattice, Loads, OpeningProbe, TaskId};
use crate::setup::flow::{Drive, FlowSetup, OpeningSetup};
use crate::simulation::log::Log;
use crate::text::{figure, significant};

pub(super) fn attach_openings(
    lattice: &mut Lattice,
    tasks: &[TaskId],
) -> Result<Vec<OpeningProbe>> {
    tasks.iter().map(|&task| lattice.opening_probe(task)).collect()
}

/// The columns of an opening's series, except `time`.
pub(super) fn opening_columns(flow: &FlowSetup) -> Vec<String> {
    let scalars = flow.scalars.iter().map(|own| own.name.clone());
    ["inflow", "pressure"].map(str::to_owned).into_iter().chain(scalars).collect()
}

impl FlowState {
    /// A row of an opening's series.
    pub fn opening_row(&mut self, index: usize, loads: &Loads) -> Result<Vec<f64>> {
        let (means, grid) = (self.lattice.read_opening(&self.openings[index])?, &self.setup.grid);
        let inflow = loads.on(self.tasks.openings[index])?.inflow * grid.flow_rate_unit();
        let pressure = grid.scales.reference_pressure() + means.pressure * grid.scales.pressure();
        Ok([vec![self.time(), inflow, pressure], means.scalars].concat())
    }

    /// A body that moves takes the links of an opening that it covers, with their share of the flow.
    fn review_flow_rate(&self, opening: &OpeningSetup, inflow: f64, log: &mut Log<'_>) {
        let Drive::FlowRate(rate, _) = &opening.drive else { return };
        let time = self.time() + self.setup.grid.scales.time_step() / 2.0;
        let (given, is_ramped) =
            (rate.evaluate([0.0; 3], time), opening.ramp.is_none_or(|own| time > own));
        if self.setup.has_motion() && is_ramped && inflow.abs() < 0.98 * given.abs() {
            log.warn(format_args!(
                "{}: only {} % of its flow rate passes, since a body that moves covers a part of it; move it out of that body's way",
                opening.location,
                significant(100.0 * inflow / given, 2)
            ));
        }
    }

    /// The `openings` of the summary.
    pub(super) fn summarize_openings(&mut self, loads: &Loads, log: &mut Log<'_>) -> Result<Json> {
        let (flow, mut all) = (self.setup.clone(), Object::new());
        let unit = if flow.grid.dimensions() == 2 { "m²/s" } else { "m³/s" };
        for (index, opening) in flow.openings.iter().enumerate() {
            let (row, load) =
                (self.opening_row(index, loads)?, loads.on(self.tasks.openings[index])?);
            let (inflow, pressure) = (row[1], row[2]);
            let value = format!("{} {unit} enter at {} Pa", figure(inflow), figure(pressure));
            log.fact(&format!("opening {}", opening.name), value);
            self.review_flow_rate(opening, inflow, log);
            let mut summary = json!({
                "type": opening.kind(),
                "center": opening.center(&flow.grid)[..flow.grid.dimensions()],
                "normal": opening.site.normal()[..flow.grid.dimensions()],
                "inflow": inflow,
                "pressure": pressure,
                "mean_scalars": flow.by_scalar(row[3..].iter().copied()),
            });
            self.add_exchange(load, true, &mut summary);
            all.insert(opening.name.clone(), summary);
        }
        Ok(all.into())
    }
}
