//! The results on a wall in SI, now and averaged over time.

use std::sync::OnceLock;

use glam::DVec3;
use ndarray::{Array2, ArrayView1, ArrayView2, s};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::surface_mesh::SurfaceMesh;
use crate::error::Result;
use crate::lattice::{Lattice, TaskId, WallProbe};
use crate::output::Surface;
use crate::setup::flow::{FlowSetup, SurfaceOutput};
use crate::simulation::log::Log;
use crate::text::{figure, point};

/// The time-averaged magnitude of the wall shear stress, and the oscillatory shear index of He and Ku,
/// J. Biomech. Eng. 118, 74 (1996).
const INDICES: [&str; 2] = ["tawss", "osi"];

/// The sums of a wall's samples. The fields' names are part of the checkpoint format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::simulation) struct SurfaceSums {
    pub name: String,
    /// The steps of the first sample and of the last, and the number of samples.
    steps: [u64; 2],
    samples: u64,
    /// The number of `values`.
    pub length: usize,
    /// For each point a row of the probe, and then the magnitude of its shear stress.
    #[serde(skip)]
    pub values: Vec<f64>,
}

pub(in crate::simulation) struct SurfaceMonitor {
    probe: WallProbe,
    /// It is made when it is first needed.
    mesh: OnceLock<SurfaceMesh>,
    pub sums: SurfaceSums,
}

impl SurfaceMonitor {
    pub(super) fn new(output: &SurfaceOutput, lattice: &mut Lattice, task: TaskId) -> Result<Self> {
        let sums = SurfaceSums { name: output.name.clone(), ..SurfaceSums::default() };
        Ok(Self { probe: lattice.wall_probe(task)?, mesh: OnceLock::new(), sums })
    }

    /// Follows the wall to its new values, and keeps the averages.
    pub(super) fn reattach(&mut self, lattice: &mut Lattice, task: TaskId) -> Result<()> {
        lattice.wall_probe(task).map(|probe| self.probe = probe)
    }

    /// Takes over the sums of a checkpoint at this step, unless the average is to start later.
    pub(super) fn resume(
        &mut self,
        flow: &FlowSetup,
        output: &SurfaceOutput,
        saved: &[SurfaceSums],
        step: u64,
        log: &mut Log<'_>,
    ) {
        let Some(averaging) = output.averaging.filter(|own| own.after <= step) else { return };
        let length = self.probe.points().len() * (5 + 2 * flow.scalars.len());
        let saved = saved.iter().find(|own| own.name == output.name && own.values.len() == length);
        // An average that is due to start at this very step needs none of an earlier one.
        let saved = saved.filter(|own| averaging.after < step || own.steps[0] == step);
        self.sums = saved.unwrap_or(&self.sums).clone();
        let start = if self.sums.samples > 0 { self.sums.steps[0] } else { step };
        if start != averaging.after {
            let [start, wanted] = [start, averaging.after].map(|step| figure(flow.grid.time(step)));
            log.warn(format_args!(
                "the averages on the surface of `{}` start at t = {start} s and not at {wanted} s, because those are what the checkpoint holds",
                output.name
            ));
        }
    }

    /// Adds this step to the averages if it is due, and is not in them yet.
    pub(super) fn record(&mut self, output: &SurfaceOutput, lattice: &mut Lattice) -> Result<()> {
        let (step, sums) = (lattice.steps(), &mut self.sums);
        let is_due = output.averaging.is_some_and(|own| own.sample_at(step).is_some());
        if !is_due || (sums.samples > 0 && sums.steps[1] == step) {
            return Ok(());
        }
        let rows = read_with_magnitude(&self.probe, lattice)?;
        sums.values.resize(rows.len(), 0.0);
        sums.values.iter_mut().zip(&rows).for_each(|(sum, value)| *sum += value);
        sums.steps = [if sums.samples == 0 { step } else { sums.steps[0] }, step];
        (sums.samples, sums.length) = (sums.samples + 1, rows.len());
        Ok(())
    }

    /// The probe's rows now and on average, each after the prefix of its results' names.
    fn readings(&self, lattice: &mut Lattice) -> Result<Vec<(&'static str, Array2<f64>)>> {
        let (now, SurfaceSums { samples, values, .. }) =
            (read_with_magnitude(&self.probe, lattice)?, &self.sums);
        let mean = ArrayView2::from_shape(now.dim(), values).ok().filter(|_| *samples > 0);
        let mean = mean.map(|sums| ("mean_", &sums / *samples as f64));
        Ok([("", now)].into_iter().chain(mean).collect())
    }

    fn mesh(
        &self,
        flow: &FlowSetup,
        output: &SurfaceOutput,
        lattice: &mut Lattice,
    ) -> Result<&SurfaceMesh> {
        if let Some(mesh) = self.mesh.get() {
            return Ok(mesh);
        }
        let mesh = SurfaceMesh::new(flow, output.wall, self.probe.points(), lattice)?;
        Ok(self.mesh.get_or_init(|| mesh))
    }

    pub fn surface(
        &self,
        flow: &FlowSetup,
        output: &SurfaceOutput,
        lattice: &mut Lattice,
    ) -> Result<Surface> {
        let (readings, mesh) = (self.readings(lattice)?, self.mesh(flow, output, lattice)?);
        let (scales, count) = (&flow.grid.scales, mesh.polygons.len());
        let points = mesh.points.iter().map(|&point| scales.point_to_si(point.into()));
        let mut surface =
            Surface::new(points.collect(), mesh.polygons.clone(), flow.grid.time(lattice.steps()));
        let wetted = Array2::from_shape_fn((count, 1), |(n, _)| f64::from(mesh.is_wetted(n)));
        let normals = Array2::from_shape_fn((count, 3), |(n, k)| mesh.areas[n].normalize()[k]);
        for (prefix, rows) in readings {
            let (values, mut add) = (mesh.interpolate(rows.view()), |name: &str, values| {
                surface.add(format!("{prefix}{name}"), values)
            });
            let column = |k: usize| values.slice(s![.., k..=k]);
            let stress = Array2::from_shape_fn((count, 3), |(n, k)| shear_on(mesh, &values, n)[k]);
            let per_cell =
                |n: usize| scales.on_level(mesh.levels[n]).diffusivity() / flow.viscosity;
            let y_plus = |(n, _)| per_cell(n) * shear_on(mesh, &values, n).length().sqrt();
            add(
                "pressure",
                (&column(0) * scales.pressure() + scales.reference_pressure()) * &wetted,
            );
            add("cp", &column(0) * 2.0 * (scales.speed() / output.speed).powi(2));
            add("wall_shear_stress", stress * scales.pressure());
            add("y_plus", Array2::from_shape_fn((count, 1), y_plus));
            for (n, scalar) in flow.scalars.iter().enumerate() {
                add(&format!("wall_{}", scalar.name), column(4 + 2 * n).to_owned());
                add(
                    &format!("flux_{}", scalar.name),
                    &column(5 + 2 * n) * scales.speed() * scalar.capacity.unwrap_or(1.0),
                );
            }
            if !prefix.is_empty() {
                let indices = mesh.interpolate(shear_indices(&rows, scales.pressure()).view());
                (0..2).for_each(|k| {
                    surface.add(INDICES[k].to_owned(), indices.slice(s![.., k..=k]).to_owned())
                });
            }
        }
        surface.add("normal".to_owned(), normals);
        surface.add("wetted".to_owned(), wetted);
        Ok(surface)
    }

    /// Adds the forces and the range of the shear stress to a wall's part of the summary.
    pub(super) fn summarize(
        &self,
        flow: &FlowSetup,
        output: &SurfaceOutput,
        lattice: &mut Lattice,
        (summary, log): (&mut Json, &mut Log<'_>),
    ) -> Result<()> {
        let (readings, mesh) = (self.readings(lattice)?, self.mesh(flow, output, lattice)?);
        let (scales, dimensions) = (&flow.grid.scales, flow.grid.dimensions());
        for (prefix, rows) in readings {
            let (mut pressure, mut friction) = (DVec3::ZERO, DVec3::ZERO);
            for (point, row) in self.probe.points().iter().zip(rows.rows()) {
                pressure -= row[0] * DVec3::from(point.vector_area);
                friction += point.area * DVec3::new(row[1], row[2], row[3]);
            }
            for (name, force) in [("pressure_force", pressure), ("friction_force", friction)] {
                let force = (force * scales.force(dimensions)).to_array();
                summary[format!("{prefix}{name}")] = json!(force[..dimensions]);
            }
            let values = mesh.interpolate(rows.view());
            let stress = |n| shear_on(mesh, &values, n).length() * scales.pressure();
            summary[format!("{prefix}wall_shear_stress")] = range_over(mesh, stress);
            if !prefix.is_empty() {
                let indices = mesh.interpolate(shear_indices(&rows, scales.pressure()).view());
                (0..2).for_each(|k| summary[INDICES[k]] = range_over(mesh, |n| indices[[n, k]]));
            }
        }
        let [force, pressure, friction] =
            ["force", "pressure_force", "friction_force"].map(|key| {
                DVec3::from([0, 1, 2].map(|k| summary[key][k].as_f64().unwrap_or_default()))
            });
        let parts = [pressure, friction, force - pressure - friction].map(|own| own.to_array());
        summary["residual_force"] = json!(parts[2][..dimensions]);
        let [pressure, friction, residual] = parts.map(|own| point(&own[..dimensions]));
        let unit = if dimensions == 2 { "N/m" } else { "N" };
        log.fact(
            &format!("surface {}", output.name),
            format_args!("its last force is {pressure} {unit} of pressure, {friction} of friction and a residual of {residual}"),
        );
        let lacks_start =
            flow.recording.force_on(output.wall).is_some_and(|own| own.1.after.is_none());
        if self.sums.samples == 0 && lacks_start && flow.stop.error.is_some() {
            log.warn(format_args!(
                "the surface of `{0}` has no averages, since it was not known when the run would stop; give `flow.force.{0}.after`",
                output.name
            ));
        }
        summary["cp_speed"] = output.speed.into();
        summary["averaged_samples"] = self.sums.samples.into();
        Ok(())
    }
}

/// The shear stress in a polygon's own plane, from its row of the probe's columns.
fn shear_on(mesh: &SurfaceMesh, values: &Array2<f64>, polygon: usize) -> DVec3 {
    DVec3::from([1, 2, 3].map(|k| values[[polygon, k]])).reject_from(mesh.areas[polygon])
}

/// The mean by area, the least and the greatest of a value over the wetted polygons.
fn range_over(mesh: &SurfaceMesh, value: impl Fn(usize) -> f64) -> Json {
    let wetted = || (0..mesh.polygons.len()).filter(|&n| mesh.is_wetted(n));
    let area: f64 = wetted().map(|n| mesh.areas[n].length()).sum();
    json!((area > 0.0).then(|| json!({
        "mean": wetted().map(|n| value(n) * mesh.areas[n].length()).sum::<f64>() / area,
        "min": wetted().map(&value).fold(f64::MAX, f64::min),
        "max": wetted().map(&value).fold(0.0, f64::max),
    })))
}

fn shear_of(row: ArrayView1<'_, f64>) -> f64 {
    DVec3::new(row[1], row[2], row[3]).length()
}

fn read_with_magnitude(probe: &WallProbe, lattice: &mut Lattice) -> Result<Array2<f64>> {
    let rows = lattice.read_wall(probe)?;
    let value = |(n, k)| if k < rows.ncols() { rows[[n, k]] } else { shear_of(rows.row(n)) };
    Ok(Array2::from_shape_fn((rows.nrows(), rows.ncols() + 1), value))
}

/// The [`INDICES`] at each point, from the means of its rows. `unit` is that of a stress.
fn shear_indices(means: &Array2<f64>, unit: f64) -> Array2<f64> {
    Array2::from_shape_fn((means.nrows(), 2), |(n, k)| match (k, means[[n, means.ncols() - 1]]) {
        (0, magnitude) | (_, magnitude @ 0.0) => magnitude * unit,
        (_, magnitude) => (1.0 - shear_of(means.row(n)) / magnitude).max(0.0) / 2.0,
    })
}
