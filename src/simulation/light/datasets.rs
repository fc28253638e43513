//! The results of light as named arrays, with the names that their files have.

use std::collections::HashMap;

use glam::DVec3;
use ndarray::{Array1, Array2, Array4, ArrayD, Axis, arr0};

use super::cameras::Photograph;
use super::hit_datasets::bodies_of;
pub(crate) use super::hit_datasets::{CHANNELS, HITS};
use super::results::LightResults;
use super::state::LightState;
use crate::coupling::{ABSORBED_POWER, FLUENCE_RATE};
use crate::error::{Result, invalid};
use crate::field::Grid;
use crate::mesh::vector_area;
use crate::output::{Dataset, Surface, Values, file_name};
use crate::photon::{BodySurface, HistogramArrays, Receiver, ScoredMap, Track, Vertex};
use crate::setup::light::{LightSetup, MapPoints, ScoringGrid};

pub(crate) const SOLIDS: &str = "solids.csv";
pub(crate) const HISTOGRAM: &str = "histogram.npz";
pub(crate) const LIKELIHOOD: &str = "likelihood.csv";
pub(crate) const LIGHT_MAP: &str = "light_map.npz";
pub(crate) const FLUENCE: &str = "fluence.npz";
pub(crate) const FAR_FIELD: &str = "far_field.npz";
pub(crate) const BANDS: &str = "bands.csv";
pub(crate) const TRACKS: &str = "tracks.vtp";

impl LightResults {
    /// The fluence rate, the absorbed power and their errors, indexed `[x, y, z, gate]`.
    pub(crate) fn scored_arrays(&self) -> Vec<(String, &Array4<f64>)> {
        let all = [(FLUENCE_RATE, &self.fluence_rate), (ABSORBED_POWER, &self.absorbed_power)];
        let named = all.into_iter().flat_map(|(name, scored)| {
            let error = scored.as_ref().and_then(|own| own.error.as_ref());
            let value = scored.as_ref().map(|own| (name.to_owned(), &own.value));
            value.into_iter().chain(error.map(|own| (format!("{name}_error"), own)))
        });
        named.collect()
    }

    /// Those that a run writes as `.npz` files, apart from the histogram.
    pub(crate) fn grids(&self, light: &LightSetup) -> Result<Vec<Dataset<'_>>> {
        let map = self.light_map.as_ref().zip(light.map.as_ref()).map(|(map, MapPoints(axes))| {
            Dataset::new(LIGHT_MAP).with("probability", map.view()).with_axes(axes.clone())
        });
        let mut scored =
            Vec::from_iter(light.scoring.as_ref().map(|own| self.fluence(own)).transpose()?);
        for own in &light.irradiance {
            let Receiver::Plane(plane) = &own.receiver else { continue };
            let [u, v] = plane.coordinates();
            let arrays = with_map(
                Dataset::new(own.file_name()),
                "irradiance",
                &self.irradiance[&own.name].irradiance,
            );
            scored.push(arrays.with("u", u).with("v", v));
        }
        if let Some((map, [polar, azimuth])) =
            self.far_field.as_ref().zip(light.far_field.map(|own| own.edges()))
        {
            let arrays = with_map(Dataset::new(FAR_FIELD), "intensity", map);
            scored.push(arrays.with("polar_edges", polar).with("azimuth_edges", azimuth));
        }
        let scored = scored.into_iter().map(|own| {
            light.bands.iter().fold(own, |own, bands| {
                own.with("wavelength_edges", Array1::from(bands.edges().to_vec()))
            })
        });
        let sensitivities = light.sensitivities.iter().map(|own| {
            let (map, arrays) =
                (&self.sensitivities[&own.name], Dataset::new(format!("{}.npz", own.file_stem)));
            let arrays = arrays
                .with("sensitivity", map.value.view())
                .with("sensitivity_error", map.error.view());
            arrays.with_axes(centers(&own.grid))
        });
        Ok(map.into_iter().chain(scored).chain(sensitivities).collect())
    }

    fn fluence(&self, ScoringGrid { grid, gates, .. }: &ScoringGrid) -> Result<Dataset<'_>> {
        let arrays = self.scored_arrays().into_iter();
        let mut all = arrays.fold(Dataset::new(FLUENCE), |all, (name, array)| match gates {
            Some(_) => all.with(&name, array.view()),
            None => all.with(&name, array.index_axis(Axis(3), 0)),
        });
        for (name, scored) in
            [(FLUENCE_RATE, &self.fluence_rate), (ABSORBED_POWER, &self.absorbed_power)]
        {
            let bands = || scored.iter().flat_map(|own| &own.by_band);
            let values = Vec::from_iter(bands().map(|own| own.value.view()));
            let errors = Vec::from_iter(bands().flat_map(|own| &own.error).map(|own| own.view()));
            for (ending, parts) in
                [("", values), ("_error", errors)].into_iter().filter(|own| !own.1.is_empty())
            {
                let array = ndarray::stack(Axis(4), &parts)
                    .map_err(|cause| invalid!("{cause}"))?
                    .into_dyn();
                let array = if gates.is_some() { array } else { array.remove_axis(Axis(3)) };
                all = all.with(&format!("{name}_by_band{ending}"), array);
            }
        }
        Ok(gates
            .iter()
            .fold(all.with_axes(centers(grid)), |all, gates| all.with("time_edges", gates.edges())))
    }

    /// All but the hits, which have gone to the sink.
    pub(in crate::simulation) fn datasets(&self, state: &LightState) -> Result<Vec<Dataset<'_>>> {
        let ((bodies, names), light, labels) = (bodies_of(state), &state.setup, &state.solids);
        let index = labels.iter().map(|solid| solid.index.map_or(-1, |index| index as i64));
        let solids = (Dataset::new(SOLIDS).with("body", Values::Names(bodies.into(), names)))
            .with("channel", Array1::from_iter(labels.iter().map(|solid| solid.channel)))
            .with("index", Array1::from_iter(index))
            .with("detected", Array1::from_iter(self.detected.iter().map(|&count| count as i64)));
        let solids = light.placement_paths().into_iter().fold(solids, |solids, paths| {
            let paths = paths.take(labels.len()).map(str::to_owned).collect();
            solids.with("placement", Values::Names((0..labels.len() as i32).collect(), paths))
        });
        let mut all = Vec::from_iter([solids].into_iter().chain(self.grids(light)?));
        for own in &light.irradiance {
            if let Receiver::Body(body) = &own.receiver {
                let surface = irradiance_surface(body, &self.irradiance[&own.name].irradiance)?;
                all.push(Dataset::of_surface(&own.file_name(), &surface)?);
            }
        }
        let tables = [(LIKELIHOOD, &self.likelihood), (BANDS, &self.bands)].into_iter();
        all.extend(tables.filter_map(|(name, own)| Some(Dataset::of_columns(name, own.as_ref()?))));
        all.extend(
            self.histogram
                .as_ref()
                .map(histogram)
                .into_iter()
                .chain(self.tracks.as_deref().map(tracks)),
        );
        Ok(all)
    }
}

fn centers(grid: &Grid) -> [Array1<f64>; 3] {
    [0, 1, 2].map(|k| Array1::from_shape_fn(grid.cells()[k], |n| grid.center_of([n; 3])[k]))
}

/// Each array of a map, under the name of its quantity.
fn arrays_of<'a>(
    name: &str,
    map: &'a ScoredMap,
) -> impl Iterator<Item = (String, &'a ArrayD<f64>)> {
    let arrays = [
        Some(&map.value),
        Some(&map.error),
        map.value_by_band.as_ref(),
        map.error_by_band.as_ref(),
    ];
    let names =
        ["", "_error", "_by_band", "_by_band_error"].map(|ending| format!("{name}{ending}"));
    names.into_iter().zip(arrays).filter_map(|(name, array)| Some((name, array?)))
}

fn with_map<'a>(dataset: Dataset<'a>, name: &str, map: &'a ScoredMap) -> Dataset<'a> {
    arrays_of(name, map).fold(dataset, |all, (name, array)| all.with(&name, array.view()))
}

/// The polygons of a body with the irradiance on them. Each band is a component.
pub(crate) fn irradiance_surface(body: &BodySurface, map: &ScoredMap) -> Result<Surface> {
    let (mut points, mut known, mut areas) = (Vec::new(), HashMap::new(), Vec::new());
    let polygons = Vec::from_iter(body.polygons().map(|corners| {
        areas.push(vector_area(&Vec::from_iter(corners.iter().map(|&own| DVec3::from(own)))));
        Vec::from_iter(corners.into_iter().map(|corner| {
            *known.entry(corner.map(f64::to_bits)).or_insert_with(|| {
                points.push(corner);
                points.len() as u32 - 1
            })
        }))
    }));
    let mut surface = Surface::new(points, polygons, 0.0);
    for (name, array) in arrays_of("irradiance", map) {
        let rows = array.to_shape((areas.len(), array.len() / areas.len()));
        surface.add(name, rows.map_err(|cause| invalid!("{cause}"))?.into_owned());
    }
    surface.add(
        "area".to_owned(),
        Array2::from_shape_fn((areas.len(), 1), |(n, _)| areas[n].length()),
    );
    surface.add(
        "normal".to_owned(),
        Array2::from_shape_fn((areas.len(), 3), |(n, k)| areas[n].normalize()[k]),
    );
    Ok(surface)
}

impl Photograph {
    /// `suffix` numbers a frame of a series.
    pub(crate) fn dataset<'a>(&self, suffix: &str) -> Result<Dataset<'a>> {
        let name = format!("cameras/{}{suffix}.npz", file_name(&self.name)?);
        Ok(Dataset::new(name).with("brightness", self.brightness.mapv(|value| value as f32)))
    }
}

fn histogram(own: &HistogramArrays) -> Dataset<'_> {
    (Dataset::new(HISTOGRAM).with("counts", own.counts.view()).with("hits", own.hits.view()))
        .with("events", arr0(own.events))
        .with("time_edges", own.time_edges.view())
        .with("charge_edges", own.charge_edges.view())
}

/// A row for each vertex.
fn tracks(all: &[Track]) -> Dataset<'_> {
    let vertices = || all.iter().flat_map(|track| &track.vertices);
    let real = |value: fn(&Vertex) -> f32| Array1::from_iter(vertices().map(value));
    let photons = all.iter().flat_map(|track| track.vertices.iter().map(|_| track.number));
    (Dataset::new(TRACKS).with("photon", Array1::from_iter(photons)))
        .with_axes([0, 1, 2].map(|k| vertices().map(|own| own.position[k]).collect()))
        .with("time", real(|own| own.time))
        .with("wavelength", real(|own| own.wavelength))
        .with("history", Array1::from_iter(vertices().map(|own| own.history)))
}
