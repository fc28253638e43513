//! The results of a simulation as the named arrays that a run's files would hold. This serves the
//! Python package, and is not part of the API.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayD, s};

use super::flow::{LeafFields, read_field, tracer_columns};
use super::light::hit_datasets::{channels, hits};
use super::sink::Sink;
use super::state::Simulation;
use crate::Columns;
use crate::error::{Result, invalid};
use crate::output::Dataset;
use crate::photon::{ChannelHit, Hit, HitPaths};
use crate::setup::flow::{OutputField, Quantity, Sampling};

const FIELDS: &str = "fields.pvd";
pub(crate) const TRACERS: &str = "tracers.csv";

#[doc(hidden)]
impl<S: Sink> Simulation<S> {
    /// The fields, the slices and the surfaces that the case writes, and the tracers.
    pub fn flow_datasets(&mut self) -> Result<Vec<Dataset<'static>>> {
        let Some(flow) = self.flow.as_ref().map(|flow| flow.setup.clone()) else {
            return Ok(Vec::new());
        };
        let (output, mut all) = (&flow.recording.output, Vec::new());
        if !output.fields.is_empty() {
            all.push(match flow.grid.finest {
                0 => self.image(FIELDS, &output.fields, &flow.grid.whole(output.stride))?,
                _ => self.leaves(&output.fields, output.stride)?,
            });
        }
        for slice in flow.recording.slices.iter().filter(|slice| !slice.fields.is_empty()) {
            let name = format!("probes/{}.pvd", slice.file_stem);
            all.push(self.image(&name, &slice.fields, &slice.sampling(&flow.grid))?);
        }
        for own in &output.surfaces {
            all.push(Dataset::of_surface(
                &format!("surfaces/{}.vtp", own.file_stem),
                &self.surface(&own.name)?,
            )?);
        }
        let doses = self.with_flow(|flow, _| flow.doses())?;
        let doses = doses.filter(|doses| !doses.tracers().is_empty());
        all.extend(
            doses.map(|own| Dataset::of_columns(TRACERS, &tracer_columns(&own, &flow.grid))),
        );
        Ok(all)
    }

    /// The rows that the sink has kept of each time series.
    pub fn series_datasets(&self) -> Result<Vec<Dataset<'static>>> {
        let all = self.series().iter().map(|series| {
            let mut values = Vec::new();
            self.sink.replay(series, &mut |row| values.extend_from_slice(row))?;
            let rows = values.chunks_exact(series.columns.len());
            Ok(Dataset::of_columns(&series.file_name, &Columns::of_rows(&series.columns, rows)))
        });
        all.collect()
    }

    /// The last trace without its hits, and the last of the `final_photographs`.
    pub fn light_datasets(&self) -> Result<Vec<Dataset<'_>>> {
        let Some(light) = &self.light else { return Ok(Vec::new()) };
        let traced = light.results.as_ref().map_or(Ok(Vec::new()), |own| own.datasets(light))?;
        traced
            .into_iter()
            .map(Ok)
            .chain(light.photographs.iter().map(|own| own.dataset("")))
            .collect()
    }

    /// The tables of what a sink has been given, as far as the case keeps them.
    pub fn hit_datasets(
        &self,
        (detected, paths): (&[Arc<Vec<Hit>>], &[Arc<HitPaths>]),
        digitized: &[Arc<Vec<ChannelHit>>],
    ) -> Vec<Dataset<'static>> {
        let Some(light) = &self.light else { return Vec::new() };
        (light.setup.keeps_hits.then(|| hits(detected, paths, light)).into_iter())
            .chain(light.setup.keeps_channels.then(|| channels(digitized, light)))
            .collect()
    }

    fn image(
        &mut self,
        name: &str,
        fields: &[OutputField],
        cells: &Sampling,
    ) -> Result<Dataset<'static>> {
        let ([min, max], stride) = (&cells.corners, cells.stride);
        let axes = self.coordinates_on(cells.level)?.into_iter().zip(min.iter().zip(max));
        let axes = axes.map(|(all, (&from, &to))| all.slice_move(s![from..to; stride]));
        let (mut image, solid) = (Dataset::new(name).with_axes(axes), OutputField::solid());
        let region = cells.region()?;
        self.with_flow(|flow, _| {
            for field in fields.iter().filter(|own| own.quantity != Quantity::Solid).chain([&solid])
            {
                if field.exists(&flow.lattice) {
                    let values = read_field(&flow.setup, &mut flow.lattice, field, &region)?;
                    image = image.with(&field.name, values);
                }
            }
            Ok(image)
        })
    }

    /// The cells of a refined grid. The arrays have the names that VTK gives them.
    fn leaves(&mut self, fields: &[OutputField], stride: usize) -> Result<Dataset<'static>> {
        self.with_flow(|flow, _| {
            let leaves = LeafFields::new(&flow.setup, &mut flow.lattice, fields, stride)?;
            let mut arrays = vec![Vec::new(); leaves.arrays.len()];
            leaves.read(&flow.setup, &mut flow.lattice, |slabs| {
                arrays.iter_mut().zip(slabs).for_each(|(all, own)| all.extend(own));
                Ok(())
            })?;
            let mesh = leaves.mesh(&flow.setup.grid)?;
            let cells = mesh.corners.len() / mesh.corners_per_cell;
            let dataset = (Dataset::new(FIELDS).with("position", Array2::from(mesh.points)))
                .with("connectivity", Array1::from(mesh.corners));
            leaves.arrays.iter().zip(arrays).try_fold(dataset, |all, (array, values)| {
                let shape = &[cells, array.components][..array.components.min(2)];
                let values = ArrayD::from_shape_vec(shape, values);
                Ok(all.with(&array.name, values.map_err(|cause| invalid!("{cause}"))?))
            })
        })
    }
}
