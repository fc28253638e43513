//! `[flow.force.*]`: the force and the torque on a body through time, and their statistics.

use std::f64::consts::PI;

use glam::DVec3;
use serde_json::{Value as Json, json};

use super::obstacles::Solid;
use super::{Grid, strouhal};
use crate::case::document::Node;
use crate::case::report::Report;
use crate::case::values::demand;
use crate::error::{Result, suggestion};
use crate::lattice::Load;
use crate::output::{Axis, Curve, Plot, file_name};
use crate::text::figure;
use crate::units::Dimension;

/// By default the force is read this often while the flow passes the body.
const READINGS_PER_PASSAGE: f64 = 50.0;

/// A lift whose spread is below this share of the force is steady, whatever its rounding does.
const LEAST_SWAY: f64 = 2e-3;

/// What the coefficients refer to.
#[derive(Clone, Copy, Debug)]
struct Reference {
    speed: f64,
    length: f64,
    /// The dynamic pressure times the area.
    force: f64,
    drag: DVec3,
    lift: DVec3,
}

/// In SI.
#[derive(Debug)]
pub(super) struct Balance {
    /// An index into the flow's obstacles.
    pub body: usize,
    pub file_name: String,
    pub center: [f64; 3],
    pub every: u64,
    after: Option<f64>,
    reference: Option<Reference>,
}

/// The force, and the torque about a point in metres, in SI. In a plane the torque has one component.
pub(super) fn in_si(load: &Load, center: [f64; 3], grid: &Grid) -> [Vec<f64>; 2] {
    let (scales, dimensions) = (&grid.scales, grid.dimensions());
    let torque = load
        .torque(scales.point_to_lattice(center))
        .map(|t| t * scales.force(dimensions) * scales.cell());
    let force = load.force.map(|f| f * scales.force(dimensions));
    [force[..dimensions].to_vec(), torque[if dimensions == 2 { 2 } else { 0 }..].to_vec()]
}

impl Balance {
    pub fn read(
        name: &str,
        node: &Node,
        grid: &Grid,
        bodies: &[Solid],
        top_speed: f64,
    ) -> Result<Self> {
        let names: Vec<&str> = bodies.iter().map(|body| body.name.as_str()).collect();
        let Some(body) = names.iter().position(|&known| known == name) else {
            return Err(node
                .place
                .fault(format_args!("there is no such body; {}", suggestion(name, &names))));
        };
        let table =
            node.table(&["speed", "area", "length", "drag", "lift", "center", "after", "every"])?;
        let (scales, dimensions) = (&grid.scales, grid.dimensions());
        let reference = if table.get("speed").or(table.get("area")).is_some() {
            let (speed, area) =
                (table.need("speed")?.positive(Dimension::SPEED)?, table.need("area")?);
            // In a plane the area is that of a metre of depth, which may as well be given as a length.
            let is_length = dimensions == 2 && area.dimension() != Some(Dimension::AREA);
            let area =
                area.positive(if is_length { Dimension::LENGTH } else { Dimension::AREA })?;
            let diameter = if dimensions == 2 { area } else { (4.0 * area / PI).sqrt() };
            let direction = |key, default| {
                Ok::<_, crate::Error>(
                    table.optional(key, |node| grid.direction(node))?.unwrap_or(default),
                )
            };
            let drag = direction("drag", DVec3::X)?;
            let lift = direction("lift", DVec3::Z.cross(drag).try_normalize().unwrap_or(DVec3::Y))?;
            demand!(
                table,
                drag.dot(lift).abs() < 1e-3,
                "`lift` must be at a right angle to `drag`"
            );
            let length = table.or("length", diameter, |node| node.positive(Dimension::LENGTH))?;
            let force = scales.pressure() * (speed / scales.speed()).powi(2) / 2.0 * area;
            Some(Reference { speed, length, force, drag, lift })
        } else {
            table.forbid(
                &["length", "drag", "lift"],
                "this is for the coefficients, which need `speed` and `area`",
            )?;
            None
        };
        let width =
            bodies[body].parts.iter().flat_map(|part| part.bounds().size()[..dimensions].to_vec());
        let passage =
            reference.map_or(width.fold(0.0, f64::max) / top_speed, |r| r.length / r.speed);
        let after = table.optional("after", |node| grid.moment(node))?;
        Ok(Self {
            body,
            file_name: node.place.blame(file_name(name))?,
            center: table
                .optional("center", |node| grid.vector(node, Dimension::LENGTH))?
                .unwrap_or(bodies[body].center),
            // An odd interval does not take a pattern that alternates from step to step for a mean.
            every: grid
                .every(table, (passage / READINGS_PER_PASSAGE / scales.time_step()) as u64 | 1)?,
            after: after.map(|step| grid.time(step)),
            reference,
        })
    }

    pub fn columns(&self, grid: &Grid) -> Vec<String> {
        let loads: &[&str] = match grid.dimensions() {
            2 => &["fx", "fy", "torque"],
            _ => &["fx", "fy", "fz", "torque_x", "torque_y", "torque_z"],
        };
        let coefficients = self.reference.iter().flat_map(|_| &["cd", "cl"]);
        ["time"].iter().chain(loads).chain(coefficients).map(|&name| name.to_owned()).collect()
    }

    pub fn row(&self, time: f64, load: &Load, grid: &Grid) -> Vec<f64> {
        let force = DVec3::from(load.force) * grid.scales.force(grid.dimensions());
        let coefficients = self
            .reference
            .iter()
            .flat_map(|r| [r.drag, r.lift].map(|way| force.dot(way) / r.force));
        [time]
            .into_iter()
            .chain(in_si(load, self.center, grid).concat())
            .chain(coefficients)
            .collect()
    }

    /// Adds the coefficients and the statistics of the series to a body's summary.
    pub fn summarize(
        &self,
        rows: &[Vec<f64>],
        grid: &Grid,
        summary: &mut Json,
        name: &str,
        report: &mut Report<'_>,
    ) {
        let (Some(last), columns) = (rows.last(), self.columns(grid)) else { return };
        if let ([.., cd, cl], Some(_)) = (&last[..], self.reference) {
            (summary["cd"], summary["cl"]) = (json!(cd), json!(cl));
        }
        let after = self.after.unwrap_or(last[0] / 2.0);
        let rows = &rows[rows.partition_point(|row| row[0] < after)..];
        if rows.is_empty() {
            return report.warn(format_args!(
                "the run ended before `flow.force.{name}.after`, so there are no means"
            ));
        }
        let statistics: Vec<[f64; 4]> =
            (0..columns.len()).map(|k| statistics(rows.iter().map(|row| row[k]))).collect();
        summary["after"] = after.into();
        for (n, key) in ["mean", "spread", "min", "max"].into_iter().enumerate() {
            summary[key] =
                columns.iter().zip(&statistics).skip(1).map(|(name, all)| (name, all[n])).collect();
        }
        let shown = if self.reference.is_some() {
            columns.len() - 2..columns.len()
        } else {
            1..1 + grid.dimensions()
        };
        let words = shown.map(|k| {
            format!("{} {} ± {}", columns[k], figure(statistics[k][0]), figure(statistics[k][1]))
        });
        let mut words = words.collect::<Vec<_>>().join(", ");
        if let ([.., drag, [mean, spread, ..]], Some(reference)) = (&statistics[..], self.reference)
        {
            let lift: Vec<[f64; 2]> = rows.iter().map(|row| [row[0], row[row.len() - 1]]).collect();
            let frequency = strouhal::frequency(&lift, *mean, *spread)
                .filter(|_| *spread > LEAST_SWAY * drag[0].hypot(*mean));
            let number = frequency.map(|frequency| frequency * reference.length / reference.speed);
            words.extend(number.map(|number| format!(", St {}", figure(number))));
            summary["strouhal"] = json!(number);
        }
        report.fact(
            &format!("force {name}"),
            format_args!("{words}, from t = {} s on", figure(after)),
        );
    }

    /// The first twentieth is left out, since a start's shock would flatten all else.
    pub fn plot(&self, rows: &[Vec<f64>], grid: &Grid, title: String) -> Plot {
        let (columns, rows) = (self.columns(grid), &rows[rows.len() / 20..]);
        let (shown, quantity) = match self.reference {
            Some(_) => (columns.len() - 2..columns.len(), Axis::new("coefficient", "")),
            None => (
                1..1 + grid.dimensions(),
                Axis::new("force", if grid.dimensions() == 2 { "N/m" } else { "N" }),
            ),
        };
        let curve = |k: usize| Curve {
            name: columns[k].clone(),
            points: rows.iter().map(|row| [row[0], row[k]]).collect(),
        };
        Plot {
            title,
            axes: [Axis::new("time", "s"), quantity],
            logarithmic: false,
            curves: shown.map(curve).collect(),
        }
    }
}

/// The mean, the standard deviation, the least and the greatest.
fn statistics(values: impl ExactSizeIterator<Item = f64> + Clone) -> [f64; 4] {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    let variance = values.clone().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
    [
        mean,
        variance.sqrt(),
        values.clone().fold(f64::MAX, f64::min),
        values.fold(f64::MIN, f64::max),
    ]
}
