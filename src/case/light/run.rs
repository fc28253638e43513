//! Traces the light of a case and sums up what arrives.

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Map as Object, Value as Json, json};

use super::Light;
use super::analysis::Analysis;
use super::arrivals::Detected;
use super::sources::Map;
use crate::case::report::{Progress, Report};
use crate::cluster::Failure;
use crate::error::{Error, Result, invalid};
use crate::io::npz::Npz;
use crate::output::{Background, Folder, Row, TableFile, csv_field, write_tracks};
use crate::photon::{Batch, Batches, Exposure, Fluence, Scene, Tally, Transport, history};
use crate::text::figure;

const FATES: [(&str, u32); 7] = [
    ("detected", history::DETECTED),
    ("bulk_absorbed", history::BULK_ABSORBED),
    ("surface_absorbed", history::SURFACE_ABSORBED),
    ("escaped", history::ESCAPED),
    ("aborted", history::ABORTED),
    ("timed_out", history::TIMED_OUT),
    ("roulette", history::ROULETTE),
];
const HISTORIES: [(&str, u32); 7] = [
    ("scattered", history::SCATTERED),
    ("rayleigh", history::RAYLEIGH),
    ("specular", history::SPECULAR),
    ("diffuse", history::DIFFUSE),
    ("reemitted", history::REEMITTED),
    ("cherenkov", history::CHERENKOV),
    ("scintillation", history::SCINTILLATION),
];

/// Times are `f32`, and from here on coarser than a tenth of a nanosecond.
const LATEST_SHARP_TIME: f64 = 1e-3;

/// Light that is checked and allocated, and has not been traced.
pub(in crate::case) struct Prepared<'a> {
    pub(super) light: &'a Light,
    pub(super) scene: Scene,
    pub(super) transport: Transport,
    /// None for a light map, which runs its own.
    pub(super) batches: Option<Batches>,
    pub(super) analysis: Option<Analysis>,
    pub(super) fluence: Option<Fluence>,
    pub(super) exposures: Vec<Exposure>,
}

/// What became of the photons so far, in all and by solid.
struct Counts {
    tally: Tally,
    detected: Vec<u64>,
    aborted: Vec<u64>,
    start: Instant,
}

impl Counts {
    fn add(&mut self, batch: &Batch, report: &mut Report<'_>) -> Result<()> {
        if report.interrupted() {
            return Err(Error::Interrupted(
                "; light has no checkpoint, and starts anew".to_owned(),
            ));
        }
        self.tally += batch.tally;
        for (sums, counts) in
            [(&mut self.detected, &batch.detected), (&mut self.aborted, &batch.aborted)]
        {
            sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += u64::from(count));
        }
        for Failure { worker, error } in &batch.failures {
            report.warn(format_args!(
                "worker {worker} has failed, and the others have done its work: {error}"
            ));
        }
        let (done, rate) = (self.tally.photons(), figure(self.rate() / 1e6));
        let total = (done as f64 / batch.done).round() as u64;
        if total > 0 {
            report.progress(Progress::new(
                "light",
                done,
                Some(total),
                format!("{rate} M photons/s"),
            ));
        }
        Ok(())
    }

    fn rate(&self) -> f64 {
        self.tally.photons() as f64 / self.start.elapsed().as_secs_f64()
    }
}

/// A Parquet file, if it is wanted.
fn table<R: Row>(
    wanted: bool,
    folder: &Folder,
    name: &str,
    labels: &[(&str, i64)],
) -> Result<Option<TableFile<R>>> {
    wanted.then(|| TableFile::create(folder.draft(name)?, labels)).transpose()
}

impl Prepared<'_> {
    /// Takes a picture with each camera, and returns the warnings about them.
    pub fn shoot(&self, step: Option<u64>, folder: &Folder) -> Result<Vec<String>> {
        self.light.place.blame(self.scene.sync())?;
        let mut doubts = Vec::new();
        for (camera, exposure) in self.light.cameras.iter().zip(&self.exposures) {
            doubts.extend(
                camera
                    .shoot(exposure, step, folder)?
                    .map(|doubt| format!("{}: {doubt}", camera.place)),
            );
        }
        Ok(doubts)
    }

    /// Returns the `light` part of the summary.
    pub fn run(mut self, title: &str, folder: &Folder, report: &mut Report<'_>) -> Result<Json> {
        let (light, solids) = (self.light, self.scene.solids().len());
        if !folder.is_ours() {
            return self.serve().map(|()| Json::Null);
        }
        self.shoot(None, folder)?.into_iter().for_each(|doubt| report.warn(doubt));
        let mut counts = Counts {
            tally: Tally::default(),
            detected: vec![0; solids],
            aborted: vec![0; solids],
            start: Instant::now(),
        };
        let detected = match &light.map {
            Some(map) => self
                .map(map, &mut counts, folder, report)
                .map(|()| Detected::new(light, &self.scene))?,
            None => self.trace(&mut counts, folder, report)?,
        };
        let rate = counts.rate();
        if light.write_pictures {
            detected.draw(title, folder)?;
        }
        light
            .tracks(&self.transport)?
            .iter()
            .try_for_each(|tracks| write_tracks(folder, "tracks.vtp", tracks))?;
        self.write_solids(&counts.detected, folder)?;
        light.review(&counts, &self.scene, report);

        let extremes = [0.0, 1.0].into_iter().filter_map(|share| detected.arrivals.quantile(share));
        let latest = extremes.fold(0.0, |most: f64, time| most.max(time.abs()));
        if latest > LATEST_SHARP_TIME {
            report.warn(format_args!(
                "photons arrive as late as {} s, where times are only good to {} ns; check the unit of `time`, or count it from each event's start",
                figure(latest), figure(latest * 1e9 * f64::from(f32::EPSILON))
            ));
        }

        let tally = counts.tally;
        let by_bit = |bits: &[(&str, u32)]| -> Json {
            bits.iter().map(|&(name, bit)| (name, tally.count(bit))).collect()
        };
        let mut fate = by_bit(&FATES);
        fate["alive"] = tally.alive().into();
        let share = |weight: f64| weight / tally.photons().max(1) as f64;
        let mut weight: Json =
            FATES.iter().map(|&(name, bit)| (name, share(tally.weight(bit)))).collect();
        weight["alive"] = share(tally.alive_weight()).into();
        let quantile = |share| detected.arrivals.quantile(share).map(|time| time * 1e9);
        let mut by_body = vec![0; light.bodies.len()];
        self.scene
            .solids()
            .iter()
            .zip(&counts.detected)
            .for_each(|(solid, count)| by_body[solid.body] += count);
        let bodies = light.bodies.iter().zip(by_body).zip(&detected.by_body).map(|(((name, _), all), &(count, sum))| {
            (name.clone(), json!({ "detected": all, "centroid": (count > 0).then(|| (sum / count as f64).to_array()) }))
        });
        let mut summary = json!({
            "events": light.emission.event_range().end,
            "photons": tally.photons(),
            "photons_per_second": rate,
            "workers": self.transport.worker_count(),
            "power": light.power,
            "fate": fate,
            "weight": weight,
            "history": by_bit(&HISTORIES),
            "arrival_ns": {
                "mean": detected.arrivals.mean().map(|time| time * 1e9),
                "p10": quantile(0.1), "p50": quantile(0.5), "p90": quantile(0.9),
            },
            "bodies": bodies.collect::<Object<_, _>>(),
        });
        if let Some((scoring, fluence)) = light.scoring.as_ref().zip(self.fluence.as_ref()) {
            summary["grid"] = scoring.write(
                fluence,
                share(light.power.unwrap_or(1.0)),
                light.write_pictures.then_some(title),
                folder,
                report,
            )?;
        }
        self.analysis.map_or(Ok(()), |analysis| analysis.finish(folder, &mut summary, report))?;
        Ok(summary)
    }

    /// Traces this rank's share for the first.
    fn serve(self) -> Result<()> {
        match self.batches {
            Some(mut batches) => batches.try_for_each(|batch| batch.map(drop)),
            None => self.transport.light_map(|_| Ok(())).map(drop),
        }
    }

    fn trace(
        &mut self,
        counts: &mut Counts,
        folder: &Folder,
        report: &mut Report<'_>,
    ) -> Result<Detected> {
        let (light, scene) = (self.light, &self.scene);
        let mut hits = table(light.write_hits, folder, "hits.parquet", &light.labels(scene))?;
        let mut channels =
            table(light.write_channels, folder, "channels.parquet", &light.channel_labels(scene))?;
        let mut detected = Background::spawn(Detected::new(light, scene), 1);
        for batch in self.batches.take().into_iter().flatten() {
            let batch = batch?;
            counts.add(&batch, report)?;
            if let Some((analysis, readout)) = self.analysis.as_mut().zip(batch.readout) {
                let own = Arc::new(analysis.add(&readout)?);
                channels.iter_mut().try_for_each(|file| file.append(&own))?;
            }
            let own = Arc::new(batch.hits);
            hits.iter_mut().try_for_each(|file| file.append(&own))?;
            detected.submit(move |detected| {
                detected.add(&own);
                Ok(())
            })?;
        }
        let hits = hits.map_or(Ok(()), TableFile::finish);
        hits.and(channels.map_or(Ok(()), TableFile::finish)).and(detected.finish())
    }

    fn map(
        &self,
        Map([x, y, z]): &Map,
        counts: &mut Counts,
        folder: &Folder,
        report: &mut Report<'_>,
    ) -> Result<()> {
        let map = self.transport.clone().light_map(|batch| counts.add(batch, report))?;
        let map =
            map.into_shape_with_order((x.len(), y.len(), z.len(), self.scene.channels().len()));
        let file = Npz::create(&folder.claim("light_map.npz")?)?
            .add("probability", &map.map_err(|fault| invalid!("{fault}"))?)?;
        file.add("x", x)?.add("y", y)?.add("z", z)?.finish()
    }

    fn write_solids(&self, detected: &[u64], folder: &Folder) -> Result<()> {
        let row = |(solid, (body, channel)): (usize, (&str, i64))| {
            let index = self
                .scene
                .channels()
                .binary_search(&solid)
                .map_or(String::new(), |index| index.to_string());
            format!("{},{channel},{index},{}\n", csv_field(body), detected[solid])
        };
        let rows: String =
            self.light.labels(&self.scene).into_iter().enumerate().map(row).collect();
        folder.write("solids.csv", format!("body,channel,index,detected\n{rows}").as_bytes())
    }
}

impl Light {
    fn review(
        &self,
        Counts { tally, aborted, .. }: &Counts,
        scene: &Scene,
        report: &mut Report<'_>,
    ) {
        let fates = FATES
            .iter()
            .filter(|fate| tally.weight(fate.1) > 0.0 && fate.1 != history::ROULETTE)
            .map(|&(name, bit)| {
                format!(
                    "{} % {}",
                    figure(100.0 * tally.weight(bit) / tally.photons() as f64),
                    name.replace('_', " ")
                )
            });
        if tally.photons() > 0 {
            report.fact("fates", fates.collect::<Vec<_>>().join(", "));
        } else if !self.sources.is_empty() {
            report.warn("the sources gave no photon; check that the particles are fast enough, and in a material that shines");
        }
        if tally.photons() > 0
            && tally.count(history::DETECTED) == 0
            && !scene.channels().is_empty()
        {
            report.warn("no photon was detected; check the places, sizes and units of the sources and the channels");
        }
        if tally.alive() > 0 {
            report.warn(format_args!(
                "{} photons were still alive after {} steps; raise `light.max_steps` to follow them to their end",
                tally.alive(),
                self.max_steps
            ));
        }
        if tally.count(history::ABORTED) > 0 {
            let at = self.labels(scene).into_iter().zip(aborted).filter(|entry| *entry.1 > 0);
            let mut names: Vec<String> = at.map(|((body, _), _)| format!("`{body}`")).collect();
            names.dedup();
            report.warn(format_args!(
                "{} photons were aborted at faces of {} that coincide or disagree about the material between them; \
                 check each `inside` and `outside`, of open meshes above all",
                tally.count(history::ABORTED),
                names.join(", ")
            ));
        }
    }
}
