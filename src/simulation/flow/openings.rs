//! What passes through the openings, in SI.

use serde_json::{Map as Object, Value as Json, json};

use super::state::FlowState;
use crate::error::Result;
use crate::lattice::{Lattice, Loads, OpeningProbe, TaskId};
use crate::setup::flow::FlowSetup;
use crate::simulation::log::Log;
use crate::text::figure;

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
