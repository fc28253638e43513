//! Plots of a flow's time series and of its tracers' doses.

use super::sink::FolderSink;
use crate::error::Result;
use crate::lattice::Doses;
use crate::output::{Axis, Curve, Folder, Plot};
use crate::setup::flow::FlowSetup;

/// The columns of the totals after the time, with their units.
const TOTALS: [(&str, &str); 2] = [("kinetic_energy", "m²/s²"), ("enstrophy", "1/s²")];
const DOSES: &str = "pictures/tracer_doses.png";

/// The pictures of the first two columns of the openings' series.
const OPENINGS: [&str; 2] = ["opening_inflow", "opening_pressure"];

fn totals_name(column: &str) -> String {
    format!("pictures/{column}.png")
}

pub(super) fn file_names(flow: &FlowSetup) -> Vec<String> {
    let totals = flow.recording.totals.iter().flat_map(|_| TOTALS.map(|own| totals_name(own.0)));
    (flow.recording.forces.iter().map(|monitor| monitor.file_name("png")))
        .chain(totals)
        .chain(flow.openings.first().into_iter().flat_map(|_| OPENINGS.map(totals_name)))
        .chain(flow.tracers.as_ref().map(|_| DOSES.to_owned()))
        .collect()
}

/// The run has ended at the time `end`.
pub(super) fn draw_series(
    sink: &FolderSink<'_>,
    flow: &FlowSetup,
    end: f64,
    title: &str,
    folder: &Folder,
) -> Result<()> {
    let over_time = |title, quantity, curves| Plot {
        title,
        axes: [Axis::new("time", "s"), quantity],
        logarithmic: false,
        curves,
    };
    for monitor in &flow.recording.forces {
        let (columns, shown) = (monitor.columns(&flow.grid), monitor.headline_columns(&flow.grid));
        let quantity = match monitor.reference {
            Some(_) => Axis::new("coefficient", ""),
            None => Axis::new("force", if flow.grid.dimensions() == 2 { "N/m" } else { "N" }),
        };
        // The first twentieth is left out, since the start-up transient would flatten all else.
        let after_time = Vec::from_iter(shown.clone().map(|column| column + 1));
        let series = &sink.series[&monitor.file_name("csv")];
        let curves = shown.clone().zip(series.curves(&after_time, [end / 20.0, end])?);
        let means = shown
            .zip(series.running_means(&after_time, [monitor.after.unwrap_or(end / 2.0), end])?);
        let curves = (curves.map(|(k, points)| Curve { name: columns[k].clone(), points })).chain(
            means.map(|(k, points)| Curve {
                name: format!("running mean of {}", columns[k]),
                points,
            }),
        );
        let title = format!("{title}; {}", flow.bodies[monitor.body].name);
        over_time(title, quantity, curves.collect())
            .write(folder.create(&monitor.file_name("png"))?)?;
    }
    let flow_rate = if flow.grid.dimensions() == 2 { "m²/s" } else { "m³/s" };
    let quantities = [Axis::new("inflow", flow_rate), Axis::new("pressure", "Pa")];
    for (k, quantity) in quantities.into_iter().enumerate().filter(|_| !flow.openings.is_empty()) {
        let curves = flow.openings.iter().map(|own| {
            let points = sink.series[&own.file_name()].curves(&[k + 1], [0.0, end])?.concat();
            Ok(Curve { name: own.name.clone(), points })
        });
        over_time(title.to_owned(), quantity, curves.collect::<Result<_>>()?)
            .write(folder.create(&totals_name(OPENINGS[k]))?)?;
    }
    let Some(totals) = sink.series.get(FlowSetup::TOTALS_FILE) else { return Ok(()) };
    for ((name, unit), points) in TOTALS.into_iter().zip(totals.curves(&[1, 2], [0.0, end])?) {
        let (quantity, curve) =
            (Axis::new(&name.replace('_', " "), unit), Curve { name: name.to_owned(), points });
        over_time(title.to_owned(), quantity, vec![curve])
            .write(folder.create(&totals_name(name))?)?;
    }
    Ok(())
}

/// The cumulative distribution of the dose.
pub(super) fn draw_doses(doses: &Doses, title: &str, folder: &Folder) -> Result<()> {
    let shares = (0..=198).map(|n| 0.005 * f64::from(n));
    let points = shares.filter_map(|share| Some([doses.quantile(share)?, share])).collect();
    let axes = [Axis::new("dose, in SI", ""), Axis::new("share of the flow with less", "")];
    let curves = vec![Curve { name: "tracers".to_owned(), points }];
    Plot { title: title.to_owned(), axes, logarithmic: false, curves }.write(folder.create(DOSES)?)
}
