//! `[flow.probe.*]`: points and lines, written to CSV files, and slices, written for ParaView.

use super::fields::{FieldFiles, plane};
use super::quantities::Catalogue;
use super::{Flow, Grid};
use crate::case::document::Place;
use crate::case::report::Report;
use crate::case::values::{Table, demand};
use crate::error::Result;
use crate::lattice::{Lattice, Probe};
use crate::output::{Series, file_name};
use crate::units::Dimension;

/// A point may miss the domain by this much of a cell, as far as a side may miss its length.
const OVERSHOOT: f64 = super::MISFIT;

#[derive(Debug)]
pub(super) struct Line {
    place: Place,
    pub file: String,
    /// In metres.
    points: Vec<[f64; 3]>,
    pub every: Option<u64>,
}

#[derive(Debug)]
pub(super) struct Slice {
    pub files: FieldFiles,
    pub every: Option<u64>,
}

pub(super) fn read_all(
    flow: Table<'_>,
    grid: &Grid,
    catalogue: &Catalogue,
) -> Result<(Vec<Line>, Vec<Slice>)> {
    let (mut lines, mut slices) = (Vec::new(), Vec::new());
    flow.each("probe", |name, node| {
        let table = node.table(&["at", "from", "to", "points", "slice", "fields", "every"])?;
        let name = node.place.blame(file_name(name))?;
        let every = table.optional("every", |node| grid.interval(node))?;
        if let Some(node) = table.get("slice") {
            table.forbid(
                &["at", "from", "to", "points"],
                "a probe is a `slice` or has points, not both",
            )?;
            let files =
                FieldFiles::slice(&name, catalogue.fields(table)?, plane(node, grid)?, grid);
            slices.push(Slice { files, every });
        } else {
            table.forbid(&["fields"], "only a `slice` chooses its fields")?;
            lines.push(Line::read(&name, table, grid, every)?);
        }
        Ok(())
    })?;
    Ok((lines, slices))
}

impl Line {
    fn read(name: &str, table: Table<'_>, grid: &Grid, every: Option<u64>) -> Result<Self> {
        let point = |key| {
            let node = table.need(key)?;
            let point = grid.vector(node, Dimension::LENGTH)?;
            let cells = grid.scales.point_to_lattice(point);
            let far_corner = grid.far_corner();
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
            "give a point `at`, a line `from` and `to`, or a `slice`"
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
        Ok(Self { place: table.place.clone(), file: format!("probes/{name}.csv"), points, every })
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

    pub fn columns(flow: &Flow) -> Vec<String> {
        let place = ["time"].into_iter().chain(flow.grid.variables(&[])).map(str::to_owned);
        place.chain(flow.state_columns()).collect()
    }

    pub fn record(
        &self,
        flow: &Flow,
        lattice: &mut Lattice,
        probe: &Probe,
        series: &mut Series,
    ) -> Result<()> {
        let (states, time) = (lattice.read(probe)?, flow.grid.time(lattice.steps()));
        series.append(self.points.iter().zip(states.rows()).map(|(point, state)| {
            [&[time], &point[..flow.grid.dimensions()], &flow.state_in_si(&state.to_vec())].concat()
        }))
    }
}

impl Flow {
    /// The velocity, the pressure and the scalars.
    pub(super) fn state_columns(&self) -> impl Iterator<Item = String> {
        let velocity = self.grid.variables(&[]).into_iter().map(|axis| format!("u{axis}"));
        velocity
            .chain(["p".to_owned()])
            .chain(self.scalars.iter().map(|species| species.name.clone()))
    }

    /// Those columns, from the lattice's density, velocity and scalars.
    pub(super) fn state_in_si(&self, state: &[f64]) -> Vec<f64> {
        let (scales, (moments, scalars)) =
            (&self.grid.scales, state.split_at(self.grid.dimensions() + 1));
        let velocity = moments[1..].iter().map(|u| u * scales.speed());
        velocity.chain([scales.pressure_of(moments[0])]).chain(scalars.iter().copied()).collect()
    }
}
