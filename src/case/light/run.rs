//! Traces the light of a case and sums up what arrives.

use std::time::Instant;

use glam::DVec3;
use ndarray::{Array2, s};
use serde_json::{Map as Object, Value as Json, json};

use super::Light;
use crate::case::report::{Progress, Report};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::output::{Axis, Background, Curve, Folder, HitFile, Map, Plot};
use crate::photon::{Arrivals, Batches, Emission, Hit, Scene, Tally, Transport, history};
use crate::text::figure;

const FATES: [(&str, u32); 5] = [
    ("detected", history::DETECTED),
    ("bulk_absorbed", history::BULK_ABSORBED),
    ("surface_absorbed", history::SURFACE_ABSORBED),
    ("escaped", history::ESCAPED),
    ("aborted", history::ABORTED),
];
const HISTORIES: [(&str, u32); 3] = [
    ("rayleigh", history::RAYLEIGH),
    ("specular", history::SPECULAR),
    ("diffuse", history::DIFFUSE),
];

/// Light that is checked and allocated, and has not been traced.
pub(in crate::case) struct Prepared<'a> {
    light: &'a Light,
    scene: Scene,
    batches: Batches,
    photons: u64,
}

impl Light {
    pub fn prepare(&self, device: &Device, report: &mut Report<'_>) -> Result<Prepared<'_>> {
        let scene = self.place.blame(self.scene.build(device))?;
        self.sources.iter().try_for_each(|lamp| lamp.place.blame(lamp.source.validate(&scene)))?;
        let first = Emission::new(self.sources[0].source.clone(), self.sources[0].photons);
        let emission = self.sources[1..]
            .iter()
            .fold(first, |sum, lamp| sum.and(lamp.source.clone(), lamp.photons));
        let emission = emission.events(self.events);
        let photons = emission.photons();
        let transport = Transport::new(&scene, emission).seed(self.seed).max_steps(self.max_steps);
        let batches =
            self.place.blame(self.batch.into_iter().fold(transport, Transport::batch).batches())?;
        report.fact(
            "scene",
            format_args!(
                "{} solids, {} stored triangles",
                scene.solids().len(),
                scene.stored_triangles()
            ),
        );
        report.fact(
            "photons",
            format_args!("{photons}, seed {}, at most {} steps each", self.seed, self.max_steps),
        );
        Ok(Prepared { light: self, scene, batches, photons })
    }
}

impl Prepared<'_> {
    /// Returns the `light` part of the summary.
    pub fn run(self, title: &str, folder: &Folder, report: &mut Report<'_>) -> Result<Json> {
        let Self { light, scene, batches, photons } = self;
        let solids = scene.solids().iter().map(|solid| {
            let (name, channels) = &light.bodies[solid.body];
            (name.as_str(), channels[solid.placement])
        });
        let file = light
            .write_hits
            .then(|| HitFile::create(folder.draft("hits.parquet")?, solids))
            .transpose()?;
        let (mut writer, mut detected) =
            (Background::spawn(file, 1), Background::spawn(Detected::new(light, &scene), 1));
        let (mut tally, start) = (Tally::default(), Instant::now());
        for batch in batches {
            if report.interrupted() {
                return Err(Error::Interrupted(
                    "; light has no checkpoint, and starts anew".to_owned(),
                ));
            }
            let batch = batch?;
            tally += batch.tally;
            let hits = std::sync::Arc::new(batch.hits);
            let same = hits.clone();
            writer.submit(move |file| file.as_mut().map_or(Ok(()), |file| file.append(&hits)))?;
            detected.submit(move |detected| {
                same.iter().for_each(|hit| detected.add(hit));
                Ok(())
            })?;
            let rate = tally.photons() as f64 / start.elapsed().as_secs_f64();
            report.progress(Progress::new(
                "light",
                tally.photons(),
                Some(photons),
                format!("{} M photons/s", figure(rate / 1e6)),
            ));
        }
        writer.finish()?.map_or(Ok(()), HitFile::finish)?;
        let (detected, seconds) = (detected.finish()?, start.elapsed().as_secs_f64());
        if light.write_pictures {
            detected.draw(title, folder)?;
        }
        light.review(&tally, report);

        let counts = |bits: &[(&str, u32)]| -> Json {
            bits.iter().map(|&(name, bit)| (name, tally.count(bit))).collect()
        };
        let mut fate = counts(&FATES);
        fate["alive"] = tally.alive().into();
        let quantile = |share| detected.arrivals.quantile(share).map(|time| time * 1e9);
        let bodies = light.bodies.iter().zip(&detected.by_body).map(|((name, _), &(count, sum))| {
            (name.clone(), json!({ "detected": count, "centroid": (count > 0).then(|| (sum / count as f64).to_array()) }))
        });
        Ok(json!({
            "photons": tally.photons(),
            "photons_per_second": tally.photons() as f64 / seconds,
            "workers": 1,
            "fate": fate,
            "history": counts(&HISTORIES),
            "arrival_ns": {
                "mean": detected.arrivals.mean().map(|time| time * 1e9),
                "p10": quantile(0.1), "p50": quantile(0.5), "p90": quantile(0.9),
            },
            "bodies": bodies.collect::<Object<_, _>>(),
        }))
    }
}

impl Light {
    fn review(&self, tally: &Tally, report: &mut Report<'_>) {
        let fates = FATES.iter().filter(|fate| tally.count(fate.1) > 0).map(|&(name, bit)| {
            format!(
                "{} % {}",
                figure(100.0 * tally.count(bit) as f64 / tally.photons() as f64),
                name.replace('_', " ")
            )
        });
        report.fact("fates", fates.collect::<Vec<_>>().join(", "));
        if tally.alive() > 0 {
            report.warn(format_args!(
                "{} photons were still alive after {} steps; raise `light.max_steps` to follow them to their end",
                tally.alive(),
                self.max_steps
            ));
        }
        if tally.count(history::ABORTED) > 0 {
            report.warn(format_args!(
                "{} photons were aborted at faces that coincide or disagree about the material between them; \
                 look for bodies that overlap, and check each `inside` and `outside`",
                tally.count(history::ABORTED)
            ));
        }
    }
}

/// Sums over the detected photons.
struct Detected {
    body_of: Vec<usize>,
    /// The count and the sum of the positions.
    by_body: Vec<(u64, DVec3)>,
    arrivals: Arrivals,
    viewpoint: DVec3,
    /// The count and the sum of the times in each degree of azimuth and elevation.
    sky: Array2<[f64; 2]>,
}

impl Detected {
    fn new(light: &Light, scene: &Scene) -> Self {
        Self {
            body_of: scene.solids().iter().map(|solid| solid.body).collect(),
            by_body: vec![Default::default(); light.bodies.len()],
            arrivals: Arrivals::default(),
            viewpoint: light.sources[0].position.into(),
            sky: Array2::default((360, 180)),
        }
    }

    fn add(&mut self, hit: &Hit) {
        let (count, sum) = &mut self.by_body[self.body_of[hit.solid as usize]];
        *count += 1;
        *sum += DVec3::from(hit.position);
        self.arrivals.add(hit.time);
        let seen = (DVec3::from(hit.position) - self.viewpoint).as_vec3();
        let (azimuth, elevation) = (
            seen.y.atan2(seen.x).to_degrees(),
            seen.z.atan2(seen.truncate().length()).to_degrees(),
        );
        let bin = &mut self.sky
            [[((azimuth + 180.0) as usize).min(359), ((elevation + 90.0) as usize).min(179)]];
        *bin = [bin[0] + 1.0, bin[1] + f64::from(hit.time)];
    }

    fn draw(&self, title: &str, folder: &Folder) -> Result<()> {
        const BINS: usize = 200;
        let (Some(first), Some(last)) =
            (self.arrivals.quantile(0.0), self.arrivals.quantile(0.999))
        else {
            return Ok(());
        };
        let margin = (0.03 * (last - first)).max(2e-3 * last.abs()).max(1e-15);
        let (start, width) = (first - margin, (last - first + 2.0 * margin) / BINS as f64);
        let steps =
            self.arrivals.histogram(start, last + margin, BINS).into_iter().enumerate().flat_map(
                |(bin, count)| {
                    [bin, bin + 1]
                        .map(|edge| [start + edge as f64 * width, (count as f64).max(0.5)])
                },
            );
        Plot {
            title: title.to_owned(),
            axes: [
                Axis::new("arrival time", "s"),
                Axis::new(&format!("detected photons in {} ns", figure(width * 1e9)), ""),
            ],
            logarithmic: true,
            curves: vec![Curve { name: "detected".to_owned(), points: steps.collect() }],
        }
        .write(folder.draft("pictures/arrival.png")?)?;

        let lit =
            || self.sky.indexed_iter().filter(|(_, bin)| bin[0] > 0.0).map(|((x, y), _)| [x, y]);
        let [across, up] = [0, 1].map(|k| {
            lit().map(|at| at[k]).min().unwrap_or(0)..lit().map(|at| at[k] + 1).max().unwrap_or(1)
        });
        Map {
            title: format!("{title}, as seen from the first source"),
            axes: [
                (Axis::new("azimuth", "°"), across.start as f64 - 180.0..across.end as f64 - 180.0),
                (Axis::new("elevation", "°"), up.start as f64 - 90.0..up.end as f64 - 90.0),
            ],
            quantity: Axis::new("mean arrival time", "s"),
            signed: false,
            values: self.sky.slice(s![across, up]).mapv(|[count, sum]| sum / count),
        }
        .write(folder.draft("pictures/arrival_map.png")?)
    }
}
