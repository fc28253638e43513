//! All that a case scores on its devices, and the figures that come of it.

use serde_json::{Value as Json, json};

use super::results::{LightResults, SolidLabel};
use crate::Columns;
use crate::error::{Result, require};
use crate::photon::{
    BandTally, BandWeights, Estimate, FarField, Fluence, FluenceBuilder, Irradiance, IrradianceMap,
    Receiver, Scene, Sensitivity, Tally, Tracking, Transport,
};
use crate::setup::light::{LightSetup, ReceiverSetup, ScoringGrid, SensitivitySetup};
use crate::simulation::log::Log;
use crate::text::figure;

pub(super) struct Scorers {
    pub fluence: Option<Fluence>,
    pub irradiance: Option<Irradiance>,
    pub far_field: Option<FarField>,
    band_tally: Option<BandTally>,
    sensitivities: Vec<Sensitivity>,
}

impl Scorers {
    pub fn new(setup: &LightSetup, scene: &Scene, solids: &[SolidLabel]) -> Result<Self> {
        let (bands, receivers) = (setup.bands.as_ref(), &setup.irradiance);
        let fluence = |own: &ScoringGrid| {
            let builder =
                Fluence::builder(own.grid).absorbed(own.absorbed).groups(own.groups as usize);
            let builder = own.gates.into_iter().fold(builder, FluenceBuilder::gates);
            own.location.wrap(builder.build_in_bands(scene.device(), bands))
        };
        receivers.iter().try_for_each(|own| own.location.wrap(own.receiver.validate(scene)))?;
        let all = receivers.iter().map(|own| own.receiver.clone());
        let irradiance =
            receivers.last().map(|last| last.location.wrap(Irradiance::new(scene, all, bands)));
        let far_field = setup.far_field.map(|own| FarField::new(scene.device(), own, bands));
        let sensitivity =
            |own: &SensitivitySetup| own.location.wrap(sensitivity(own, scene, solids));
        Ok(Self {
            fluence: setup.scoring.as_ref().map(fluence).transpose()?,
            irradiance: irradiance.transpose()?,
            far_field: setup.location.wrap(far_field.transpose())?,
            band_tally: setup
                .location
                .wrap(bands.map(|own| BandTally::new(scene, own)).transpose())?,
            sensitivities: setup.sensitivities.iter().map(sensitivity).collect::<Result<_>>()?,
        })
    }

    pub fn attach(&self, transport: Transport) -> Transport {
        let tracking = self.fluence.iter().fold(transport.rules().clone(), Tracking::fluence);
        let tracking = self.irradiance.iter().fold(tracking, Tracking::irradiance);
        let tracking = self.far_field.iter().fold(tracking, Tracking::far_field);
        let tracking = self.band_tally.iter().fold(tracking, Tracking::band_tally);
        self.sensitivities.iter().fold(transport.tracking(tracking), Transport::sensitivity)
    }

    /// Adds its arrays and its figures to the results. `watts` is that of a photon.
    pub fn read(
        &self,
        (setup, scene): (&LightSetup, &Scene),
        watts: f64,
        results: &mut LightResults,
        log: &mut Log<'_>,
    ) -> Result<()> {
        if let Some((scoring, fluence)) = setup.scoring.as_ref().zip(self.fluence.as_ref()) {
            read_fluence(scoring, fluence, watts, results, log)?;
        }
        let maps = self.irradiance.as_ref().map_or(Ok(Vec::new()), |own| own.maps(watts))?;
        for (own, map) in setup.irradiance.iter().zip(maps) {
            results.summary["irradiance"][&own.name] = describe_irradiance(own, &map, log);
            results.irradiance.insert(own.name.clone(), map);
        }
        if let Some(far_field) = &self.far_field {
            let map = results.far_field.insert(far_field.intensity(watts)?);
            if map.total.value == 0.0 {
                log.warn("light.far_field: no light has escaped in its directions; check its `axis`, and that no medium or body around the scene absorbs all");
            }
            results.summary["far_field"] = with_errors([("power", map.total)]);
        }
        for (own, sensitivity) in setup.sensitivities.iter().zip(&self.sensitivities) {
            let map = own.location.wrap(sensitivity.map())?;
            if map.mean_path.value == 0.0 {
                let cause = match (map.photons, own.gate) {
                    (0, None) => "has reached its detector",
                    (0, Some(_)) => "has reached its detector within the `gate`",
                    _ => "that was detected has passed through its grid",
                };
                log.warn(format_args!("{}: no photon {cause}, so it is zero", own.location));
            }
            let (name, path, photons) = (&own.name, figure(map.mean_path.value), map.photons);
            log.fact(
                "sensitivity",
                format_args!("{name}: {photons} photons, with a mean path of {path} m in its grid"),
            );
            let figures = &mut results.summary["sensitivity"][&own.name];
            *figures = with_errors([("mean_path", map.mean_path)]);
            figures["photons"] = map.photons.into();
            results.sensitivities.insert(own.name.clone(), map);
        }
        if let Some(tally) = &self.band_tally {
            let weights = tally.weights()?;
            if weights.emitted.sum() + weights.detected.sum() + weights.escaped.sum() == 0.0 {
                log.warn("light.bands: no light was emitted or has arrived in any band; check their edges");
            }
            results.bands = Some(band_columns(setup, scene, &weights, &results.tally));
        }
        Ok(())
    }
}

fn sensitivity(
    setup: &SensitivitySetup,
    scene: &Scene,
    labels: &[SolidLabel],
) -> Result<Sensitivity> {
    let is_chosen = |own: &SolidLabel| {
        own.body == setup.detector && setup.channel.is_none_or(|channel| channel == own.channel)
    };
    let solids = Vec::from_iter((0..labels.len()).filter(|&n| is_chosen(&labels[n])));
    require!(!solids.is_empty(), "no placement of `{}` has that channel", setup.detector);
    let map = Sensitivity::new(scene, setup.grid, &solids)
        .map_err(|error| error.within(format_args!("`{}`", setup.detector)))?;
    let map = setup.source.into_iter().fold(map, |map, source| map.source(source as u32));
    Ok(setup.gate.into_iter().fold(map, |map, [from, to]| map.gate(from, to)))
}

/// Each value under its name, and its standard error under that with `_error`.
fn with_errors<const N: usize>(all: [(&str, Estimate); N]) -> Json {
    let both = |(name, own): (&str, Estimate)| {
        [(name.to_owned(), own.value), (format!("{name}_error"), own.uncertainty)]
    };
    all.into_iter().flat_map(both).collect()
}

fn read_fluence(
    scoring: &ScoringGrid,
    fluence: &Fluence,
    watts: f64,
    results: &mut LightResults,
    log: &mut Log<'_>,
) -> Result<()> {
    let fluence_rate = results.fluence_rate.insert(fluence.rate(watts)?);
    if fluence_rate.value.iter().all(|&value| value == 0.0) {
        log.warn(format_args!("{}: no light has passed through the grid; check its corners, its gates and their units", scoring.location));
    }
    results.absorbed_power = scoring.absorbed.then(|| fluence.absorbed(watts)).transpose()?;
    let total = results.absorbed_power.as_ref().map(|scored| scored.total);
    results.summary["grid"] = json!({
        "cells": scoring.grid.cells(),
        "absorbed_power": total.map(|total| total.value),
        "absorbed_power_error": total.map(|total| total.uncertainty),
    });
    Ok(())
}

fn describe_irradiance(setup: &ReceiverSetup, map: &IrradianceMap, log: &mut Log<'_>) -> Json {
    let (&IrradianceMap { mean, min, max, missed, .. }, power) = (map, map.irradiance.total);
    let [shown, error, low, high] =
        [mean.value, mean.uncertainty, min.value, max.value].map(figure);
    log.fact(
        "irradiance",
        format_args!("{}: {shown} ± {error} W/m², from {low} to {high}", setup.name),
    );
    let remedy = match setup.receiver {
        Receiver::Plane(_) => "its place, and that its `normal` points toward the light",
        Receiver::Body(_) => "its `side`",
    };
    if power.value == 0.0 {
        log.warn(format_args!("{}: no light has arrived on it; check {remedy}", setup.location));
    }
    if missed > 1e-3 * power.value {
        log.warn(format_args!(
            "{}: {} W have met the body away from its polygons, and are in no cell; use a smaller `cell`",
            setup.location,
            figure(missed)
        ));
    }
    let mut figures = with_errors([("mean", mean), ("min", min), ("max", max), ("power", power)]);
    figures["area"] = map.area.into();
    if let Receiver::Plane(plane) = &setup.receiver {
        figures["axes"] = json!(plane.axes()[..2]);
    }
    figures
}

/// Each weight is a share of all that was emitted.
fn band_columns(
    setup: &LightSetup,
    scene: &Scene,
    weights: &BandWeights,
    tally: &Tally,
) -> Columns {
    let edges = setup.bands.as_ref().map_or(&[0.0][..], |own| own.edges());
    let mut named = vec![
        ("emitted".to_owned(), weights.emitted.clone()),
        ("detected".to_owned(), weights.detected.clone()),
        ("bulk_absorbed".to_owned(), weights.by_material.sum_axis(ndarray::Axis(0))),
        ("surface_absorbed".to_owned(), weights.surface_absorbed.clone()),
        ("escaped".to_owned(), weights.escaped.clone()),
    ];
    let bodies = weights.by_body.iter().map(|(body, own)| {
        (format!("detected_{}", setup.body_names[setup.bodies[*body].0]), own.view())
    });
    let materials = scene.material_names().map(|name| format!("absorbed_{name}"));
    for (name, own) in bodies.chain(materials.zip(weights.by_material.rows())) {
        match named.iter_mut().find(|known| known.0 == name) {
            Some(known) => known.1 += &own,
            None => named.push((name, own.to_owned())),
        }
    }
    let columns = Columns::new()
        .with("from", edges[..edges.len() - 1].iter().copied())
        .with("to", edges[1..].iter().copied());
    named
        .into_iter()
        .fold(columns, |all, (name, own)| all.with(&name, own.mapv(|own| tally.share_of(own))))
}
