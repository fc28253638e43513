//! `[flow.tracers]`: the doses that the flow has got when it leaves.

use serde_json::{Value as Json, json};

use super::Grid;
use super::faces::Side;
use crate::Formula;
use crate::case::document::{Node, Place};
use crate::case::report::Report;
use crate::case::values::demand;
use crate::error::Result;
use crate::lattice::{Release, Tracers};
use crate::output::{Axis, Curve, Folder, Plot, Series};
use crate::text::figure;
use crate::units::Dimension;

const QUANTILES: [(&str, f64); 5] =
    [("least", 0.0), ("p1", 0.01), ("p10", 0.1), ("p50", 0.5), ("p90", 0.9)];

#[derive(Debug)]
pub(super) struct Dosimetry {
    pub place: Place,
    pub release: Release,
    /// The step at which the last one enters.
    pub last_release: u64,
    /// In SI.
    pub rate: Formula,
    inactivation: Option<f64>,
}

impl Dosimetry {
    /// `fields` are those that the rate may name.
    pub fn read(node: &Node, grid: &Grid, sides: &[Side], fields: &[&str]) -> Result<Self> {
        let table = node.table(&[
            "rate",
            "count",
            "inlet",
            "after",
            "during",
            "diffusivity",
            "inactivation",
            "seed",
        ])?;
        let open: Vec<_> = sides
            .iter()
            .filter(|side| side.is_open())
            .map(|side| (side.face.name(), side.face))
            .collect();
        demand!(node, !open.is_empty(), "tracers come in through an open face, and there is none");
        let face = match sides.iter().find(|side| side.kind == "velocity") {
            Some(side) if table.get("inlet").is_none() => side.face,
            _ => *table.need("inlet")?.choice("open face", &open)?,
        };
        let in_any_unit = |node: &Node| node.dimension().unwrap_or(Dimension::NUMBER);
        let (rate, scales) = (table.need("rate")?, &grid.scales);
        let rate = rate.formula(in_any_unit(rate), &grid.variables(fields))?;
        let count = table.or("count", 20_000, |node| node.count(1..=1 << 24))?;
        let ramp = sides.iter().filter_map(|side| side.ramp).fold(0.0, f64::max);
        let after = table.or("after", ramp, |node| Ok(grid.time(grid.moment(node)?)))?;
        let during = table.or("during", 0, |node| grid.moment(node))?;
        let start = (after / scales.time_step()).round() as u64;
        let diffusivity =
            table.or("diffusivity", 0.0, |node| node.positive(Dimension::DIFFUSIVITY))?;
        let release = Release::new(
            face,
            count as usize,
            scales.formula_to_lattice(&rate, 1.0 / scales.time_step()),
        );
        Ok(Self {
            place: node.place.clone(),
            release: release
                .between(start, during)
                .diffusivity(diffusivity / scales.diffusivity())
                .seed(table.or("seed", 0, |node| node.count(0..=u64::MAX))?),
            last_release: start.saturating_add(during),
            rate,
            inactivation: table
                .optional("inactivation", |node| node.positive(in_any_unit(node)))?,
        })
    }

    /// Writes their files, and returns their part of the summary.
    pub fn finish(
        &self,
        tracers: &Tracers,
        grid: &Grid,
        title: &str,
        folder: &Folder,
        report: &mut Report<'_>,
    ) -> Result<Json> {
        let (doses, seconds) = (self.place.blame(tracers.doses())?, grid.scales.time_step());
        let all = doses.tracers();
        if all.is_empty() {
            report.warn(format_args!(
                "{}: no tracer has come in; check `after`, and that the flow enters at `inlet`",
                self.place
            ));
            return Ok(json!({ "count": 0 }));
        }
        let columns = ["weight", "dose", "time", "left"].map(str::to_owned);
        Series::create(folder, "tracers.csv", &columns, None)?
            .append(all.iter().map(|t| [t.weight, t.dose, t.age * seconds, t.has_left.into()]))?;
        let shares = (0..=198).map(|n| 0.005 * f64::from(n));
        let points = shares.filter_map(|share| Some([doses.quantile(share)?, share])).collect();
        let axes = [Axis::new("dose, in SI", ""), Axis::new("share of the flow with less", "")];
        let curves = vec![Curve { name: "tracers".to_owned(), points }];
        if folder.is_ours() {
            let plot = Plot { title: title.to_owned(), axes, logarithmic: false, curves };
            plot.write(folder.draft("pictures/tracer_doses.png")?)?;
        }

        let (left, mean) =
            (doses.mean(|tracer| tracer.has_left.into()), doses.mean(|tracer| tracer.dose));
        if left < 0.99 {
            report.warn(format_args!("{} % of the tracers' flow has not left, and counts with its dose so far; stop later", figure(100.0 * (1.0 - left))));
        }
        let reduction = self.inactivation.map(|rate| doses.log_reduction(rate));
        let told = reduction
            .map_or(String::new(), |reduction| format!(", log reduction {}", figure(reduction)));
        report.fact(
            "tracers",
            format_args!("mean dose {}, least {}{told}", figure(mean), figure(all[0].dose)),
        );
        let mut dose: Json =
            QUANTILES.iter().map(|&(name, share)| (name, doses.quantile(share))).collect();
        dose["mean"] = mean.into();
        Ok(json!({
            "count": all.len(),
            "left": left,
            "mean_time": doses.mean(|tracer| tracer.age) * seconds,
            "dose": dose,
            "log_reduction": reduction,
        }))
    }
}
