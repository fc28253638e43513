//! Traces the light of a case and sums up what arrives.

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Map as Object, Value as Json, json};

use super::Light;
use super::analysis::Analysis;
use super::arrivals::Detected;
use super::sources::Map;
use crate::case::report::{Progress, Report};
use crate::device::Device;
use crate::error::{Error, Result, invalid};
use crate::npz::Npz;
use crate::output::{Background, Folder, Row, TableFile, write_tracks};
use crate::photon::{Batch, Batches, Scene, Tally, Track, Transport, history};
use crate::text::figure;

const FATES: [(&str, u32); 5] = [
    ("detected", history::DETECTED),
    ("bulk_absorbed", history::BULK_ABSORBED),
    ("surface_absorbed", history::SURFACE_ABSORBED),
    ("escaped", history::ESCAPED),
    ("aborted", history::ABORTED),
];
const HISTORIES: [(&str, u32); 6] = [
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
    light: &'a Light,
    scene: Scene,
    transport: Transport,
    /// None for a light map, which runs its own.
    batches: Option<Batches>,
    analysis: Option<Analysis>,
    tracks: Option<Vec<Track>>,
}

/// What became of the photons so far, in all and by solid.
struct Counts {
    tally: Tally,
    detected: Vec<u64>,
    aborted: Vec<u64>,
    start: Instant,
}

impl Counts {
    fn add(&mut self, batch: &Batch, scene: &Scene, report: &mut Report<'_>) -> Result<()> {
        if report.interrupted() {
            return Err(Error::Interrupted(
                "; light has no checkpoint, and starts anew".to_owned(),
            ));
        }
        self.tally += batch.tally;
        for (sums, bit) in
            [(&mut self.detected, history::DETECTED), (&mut self.aborted, history::ABORTED)]
        {
            if batch.tally.count(bit) > 0 {
                let counts = batch.photons.count_by_solid(scene, bit)?;
                sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += u64::from(count));
            }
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

/// A thread that writes a Parquet file, if it is wanted.
struct Sink<R>(Background<Option<TableFile<R>>>);

impl<R: Row + Send + Sync + 'static> Sink<R> {
    fn new(wanted: bool, folder: &Folder, name: &str, labels: &[(&str, i64)]) -> Result<Self> {
        let file = wanted.then(|| TableFile::create(folder.draft(name)?, labels.iter().copied()));
        Ok(Self(Background::spawn(file.transpose()?, 1)))
    }

    fn append(&mut self, rows: Arc<Vec<R>>) -> Result<()> {
        self.0.submit(move |file| file.as_mut().map_or(Ok(()), |file| file.append(&rows)))
    }

    fn finish(mut self) -> Result<()> {
        self.0.finish()?.map_or(Ok(()), TableFile::finish)
    }
}

impl Light {
    pub fn prepare(&self, device: &Device, report: &mut Report<'_>) -> Result<Prepared<'_>> {
        let scene = self.place.blame(self.scene.build(device))?;
        self.sources
            .iter()
            .try_for_each(|lamp| lamp.place.blame(lamp.emission.validate(&scene)))?;
        for lamp in &self.sources {
            let (all, lit) = (lamp.emission.event_range().len(), lamp.emission.listed_events());
            if let Some(lit) = lit.filter(|&lit| 2 * lit < all) {
                report.warn(format_args!("{}: events count from 0, so the file makes {all}, of which only {lit} have light", lamp.place));
            }
        }
        let transport =
            Transport::new(&scene, self.emission.clone()).seed(self.seed).max_steps(self.max_steps);
        let mut transport = self.batch.into_iter().fold(transport, Transport::batch);
        let tracks = self
            .tracks
            .as_ref()
            .map(|own| own.place.blame(transport.tracks(own.event, |all| own.choose(all))));
        let analysis = self
            .electronics
            .as_ref()
            .map(|own| Analysis::new(own, &scene, &self.channel_labels(&scene)));
        let (tracks, analysis) = (tracks.transpose()?, analysis.transpose()?);
        if let Some(electronics) = &self.electronics {
            transport = transport.daq(electronics.daq.clone());
        }
        if self.map.is_some() && scene.channels().is_empty() {
            return Err(self
                .place
                .fault("a light map needs channels; give a body a surface that has `detect`"));
        }
        let batches = self
            .place
            .blame(self.map.is_none().then(|| transport.clone().batches()).transpose())?;

        let (solids, triangles, channels) =
            (scene.solids().len(), scene.stored_triangles(), scene.channels().len());
        report.fact(
            "scene",
            format_args!("{solids} solids, {channels} channels, {triangles} stored triangles"),
        );
        let photons =
            self.emission.photons().map_or("as they come".to_owned(), |count| count.to_string());
        let (events, seed, steps) = (self.emission.event_range().end, self.seed, self.max_steps);
        report.fact(
            "photons",
            format_args!("{photons}; events {events}, seed {seed}, at most {steps} steps each"),
        );
        Ok(Prepared { light: self, scene, transport, batches, analysis, tracks })
    }

    /// The body and the channel of each solid.
    fn labels(&self, scene: &Scene) -> Vec<(&str, i64)> {
        scene
            .solids()
            .iter()
            .map(|solid| (&*self.bodies[solid.body].0, self.bodies[solid.body].1[solid.placement]))
            .collect()
    }

    fn channel_labels(&self, scene: &Scene) -> Vec<(&str, i64)> {
        let labels = self.labels(scene);
        scene.channels().iter().map(|&solid| labels[solid]).collect()
    }
}

impl Prepared<'_> {
    /// Returns the `light` part of the summary.
    pub fn run(mut self, title: &str, folder: &Folder, report: &mut Report<'_>) -> Result<Json> {
        let (light, solids) = (self.light, self.scene.solids().len());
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
        self.tracks.iter().try_for_each(|tracks| write_tracks(folder, "tracks.vtp", tracks))?;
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
            "workers": 1,
            "fate": fate,
            "history": by_bit(&HISTORIES),
            "arrival_ns": {
                "mean": detected.arrivals.mean().map(|time| time * 1e9),
                "p10": quantile(0.1), "p50": quantile(0.5), "p90": quantile(0.9),
            },
            "bodies": bodies.collect::<Object<_, _>>(),
        });
        self.analysis.map_or(Ok(()), |analysis| analysis.finish(folder, &mut summary, report))?;
        Ok(summary)
    }

    fn trace(
        &mut self,
        counts: &mut Counts,
        folder: &Folder,
        report: &mut Report<'_>,
    ) -> Result<Detected> {
        let (light, scene) = (self.light, &self.scene);
        let mut hits = Sink::new(light.write_hits, folder, "hits.parquet", &light.labels(scene))?;
        let mut channels = Sink::new(
            light.write_channels,
            folder,
            "channels.parquet",
            &light.channel_labels(scene),
        )?;
        let mut detected = Background::spawn(Detected::new(light, scene), 1);
        for batch in self.batches.take().into_iter().flatten() {
            let batch = batch?;
            counts.add(&batch, scene, report)?;
            if let Some((analysis, readout)) = self.analysis.as_mut().zip(batch.readout) {
                channels.append(analysis.add(&readout)?.into())?;
            }
            let own = Arc::new(batch.hits);
            hits.append(own.clone())?;
            detected.submit(move |detected| {
                own.iter().for_each(|hit| detected.add(hit));
                Ok(())
            })?;
        }
        hits.finish().and(channels.finish()).and(detected.finish())
    }

    fn map(
        &self,
        Map([x, y, z]): &Map,
        counts: &mut Counts,
        folder: &Folder,
        report: &mut Report<'_>,
    ) -> Result<()> {
        let map =
            self.transport.clone().light_map(|batch| counts.add(batch, &self.scene, report))?;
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
            format!("\"{}\",{channel},{index},{}\n", body.replace('"', "\"\""), detected[solid])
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
        let fates = FATES.iter().filter(|fate| tally.count(fate.1) > 0).map(|&(name, bit)| {
            format!(
                "{} % {}",
                figure(100.0 * tally.count(bit) as f64 / tally.photons() as f64),
                name.replace('_', " ")
            )
        });
        if tally.photons() > 0 {
            report.fact("fates", fates.collect::<Vec<_>>().join(", "));
        } else if !self.sources.is_empty() {
            report.warn("the sources gave no photon; check that the particles are fast enough, and in a material that shines");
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
