//! `[flow.probe.*]`: points and lines, each written to a CSV file.

use super::Grid;
use crate::case::document::{Node, Place};
use crate::case::report::Report;
use crate::case::values::demand;
use crate::error::Result;
use crate::lattice::{Lattice, Probe};
use crate::output::{Folder, Series, file_name};
use crate::units::Dimension;

/// A point may miss the domain by this much of a cell, as far as a side may miss its length.
const OVERSHOOT: f64 = super::MISFIT;

#[derive(Debug)]
pub(super) struct Line {
    place: Place,
    file: String,
    /// In metres.
    points: Vec<[f64; 3]>,
    pub every: Option<u64>,
}

impl Line {
    pub fn read(name: &str, node: &Node, grid: &Grid) -> Result<Self> {
        let table = node.table(&["at", "from", "to", "points", "every"])?;
        let point = |key| {
            let node = table.need(key)?;
            let point = grid.vector(node, Dimension::LENGTH)?;
            let cells = grid.scales.point_to_lattice(point);
            let far_corner = [0, 1, 2].map(|k| grid.size.get(k).map_or(0.0, |&cells| cells as f64));
            demand!(
                node,
                (0..3).all(|k| (-OVERSHOOT..=far_corner[k] + OVERSHOOT).contains(&cells[k])),
                "this lies outside the domain, which runs from {} to {}",
                grid.describe([0.0; 3]),
                grid.describe(far_corner)
            );
            Ok(point)
        };
        demand!(
            table,
            table.get("at").or(table.get("from")).is_some(),
            "give a point `at`, or a line `from` and `to`"
        );
        let points = if table.get("at").is_some() {
            table
                .forbid(&["from", "to", "points"], "a probe is a point `at` or a line, not both")?;
            vec![point("at")?]
        } else {
            let (from, to) = (point("from")?, point("to")?);
            let cells = glam::DVec3::from(from).distance(to.into()) / grid.scales.cell();
            let count = table.or("points", (cells.round() as u64).clamp(1, 9999) + 1, |node| {
                node.count(2..=1_000_000)
            })?;
            let between = |n: u64| {
                [0, 1, 2].map(|k| from[k] + (to[k] - from[k]) * n as f64 / (count - 1) as f64)
            };
            (0..count - 1).map(between).chain([to]).collect()
        };
        Ok(Self {
            place: node.place.clone(),
            file: format!("probes/{}.csv", node.place.blame(file_name(name))?),
            points,
            every: table.optional("every", |node| grid.interval(node))?,
        })
    }

    pub fn attach(
        &self,
        lattice: &mut Lattice,
        grid: &Grid,
        report: &mut Report<'_>,
    ) -> Result<Probe> {
        let inside = |&point: &[f64; 3]| {
            let cells = grid.scales.point_to_lattice(point);
            grid.size
                .iter()
                .zip(cells)
                .map(|(&size, at)| at.clamp(0.0, size as f64))
                .collect::<Vec<f64>>()
        };
        let probe = self.place.blame(lattice.probe(self.points.iter().map(inside)))?;
        if probe.buried() > 0 {
            report.warn(format_args!(
                "{}: {} of its points lie inside a body, where `p` is NaN",
                self.place,
                probe.buried()
            ));
        }
        Ok(probe)
    }

    pub fn open(&self, folder: &Folder, grid: &Grid) -> Result<Series> {
        let axes = grid.variables(&[]);
        let columns = ["time"].into_iter().chain(axes.iter().copied()).map(str::to_owned);
        let columns =
            columns.chain(axes.iter().map(|axis| format!("u{axis}"))).chain(["p".to_owned()]);
        Series::create(folder, &self.file, &columns.collect::<Vec<_>>())
    }

    pub fn record(
        &self,
        lattice: &mut Lattice,
        probe: &Probe,
        grid: &Grid,
        series: &mut Series,
    ) -> Result<()> {
        let (moments, scales) = (lattice.read(probe)?, &grid.scales);
        let time = lattice.steps() as f64 * scales.time_step();
        series.append(self.points.iter().zip(moments.rows()).map(|(point, moments)| {
            let (pressure, velocity) = (
                scales.pressure_of(moments[0]),
                moments.into_iter().skip(1).map(|u| u * scales.speed()),
            );
            [time]
                .into_iter()
                .chain(point[..grid.dimensions()].iter().copied())
                .chain(velocity)
                .chain([pressure])
        }))
    }
}
