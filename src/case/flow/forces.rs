//! `[flow.force.*]`: the force and the torque on a body through time, and their statistics.

use std::f64::consts::PI;

use glam::DVec3;
use serde_json::{Value as Json, json};

use super::obstacles::Solid;
use super::ringing::Acoustics;
use super::statistics::{Signal, Statistics};
use super::{Flow, Grid};
use crate::case::document::Node;
use crate::case::report::Report;
use crate::case::values::demand;
use crate::error::{Result, suggestion};
use crate::lattice::Load;
use crate::output::{Axis, Curve, Plot, Series, file_name};
use crate::text::{figure, significant};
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
    pub after: Option<f64>,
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

    /// Adds the coefficients and the statistics of the series to a body's summary. `last` is its
    /// last row.
    pub fn summarize(
        &self,
        (series, last): (&Series, &[f64]),
        (flow, acoustics): (&Flow, &Acoustics),
        summary: &mut Json,
        report: &mut Report<'_>,
    ) -> Result<()> {
        let (grid, body) = (&flow.grid, &flow.obstacles[self.body]);
        if let ([.., cd, cl], Some(_)) = (last, self.reference) {
            (summary["cd"], summary["cl"]) = (json!(cd), json!(cl));
        }
        let (columns, after) = (self.columns(grid), self.after.unwrap_or(last[0] / 2.0));
        if after > last[0] {
            return Ok(());
        }
        let signals = Signal::read_all(series, columns.len(), after)?;
        summary["after"] = after.into();
        let statistics = |own: &Statistics| [own.mean, own.spread(), own.min, own.max];
        for (n, key) in ["mean", "spread", "min", "max"].into_iter().enumerate() {
            let all = columns.iter().zip(&signals).skip(1);
            summary[key] = all.map(|(name, own)| (name, statistics(&own.values)[n])).collect();
        }
        let words = self.shown(grid).into_iter().map(|k| {
            let values = &signals[k].values;
            format!("{} {} ± {}", columns[k], figure(values.mean), figure(values.spread()))
        });
        let mut words = words.collect::<Vec<_>>().join(", ");

        let forces = &signals[1..=grid.dimensions()];
        let size = forces.iter().map(|own| own.values.mean.powi(2)).sum::<f64>().sqrt();
        let rings = |&k: &usize| acoustics.spoils(flow, &forces[k], k, (body, size));
        let mut ringing = (0..forces.len()).find(rings).map(|k| k + 1);
        if let (Some(lift), Some(reference)) = (signals.last(), self.reference) {
            let sways =
                lift.is_periodic() && lift.values.spread() * reference.force > LEAST_SWAY * size;
            let is_sound =
                sways && acoustics.is_sound(flow, lift, reference.lift.abs().max_position(), body);
            ringing = ringing.or(is_sound.then_some(columns.len() - 1));
            let frequency = lift.frequency().filter(|_| sways && !is_sound);
            let number = frequency.map(|frequency| frequency * reference.length / reference.speed);
            words.extend(number.map(|number| format!(", St {}", figure(number))));
            summary["strouhal"] = json!(number);
        }
        let label = format!("force {}", body.name);
        report.fact(&label, format_args!("{words}, from t = {} s on", figure(after)));
        if let Some((k, frequency)) = ringing.and_then(|k| Some((k, signals[k].frequency()?))) {
            report.warn(format_args!(
                "{}: `{}` swings at {} Hz with sound that is trapped in the domain, so its spread and its last value are not the flow's; {}",
                body.place,
                columns[k],
                significant(frequency, 3),
                flow.cure_for_ringing()
            ));
        }
        Ok(())
    }

    /// The columns of the coefficients, or else of the force.
    fn shown(&self, grid: &Grid) -> Vec<usize> {
        let count = self.columns(grid).len();
        Vec::from_iter(if self.reference.is_some() {
            count - 2..count
        } else {
            1..1 + grid.dimensions()
        })
    }

    /// The first twentieth of the run is left out, since a start's shock would flatten all else.
    pub fn plot(&self, series: &Series, end: f64, grid: &Grid, title: String) -> Result<Plot> {
        let (columns, shown) = (self.columns(grid), self.shown(grid));
        let quantity = match self.reference {
            Some(_) => Axis::new("coefficient", ""),
            None => Axis::new("force", if grid.dimensions() == 2 { "N/m" } else { "N" }),
        };
        let curves = shown.iter().zip(series.curves(&shown, [end / 20.0, end])?);
        Ok(Plot {
            title,
            axes: [Axis::new("time", "s"), quantity],
            logarithmic: false,
            curves: curves.map(|(&k, points)| Curve { name: columns[k].clone(), points }).collect(),
        })
    }
}
