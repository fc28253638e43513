//! Traces the light of a run, and writes its files.

use ndarray::{Array2, s};

use super::light_checkpoint::{self, CHECKPOINT, ResumedLight};
use super::sink::FolderSink;
use super::{fluence, readouts};
use crate::error::Result;
use crate::output::{Axis, Curve, Folder, Map, Plot, csv_field, file_name, tracks_text};
use crate::photon::{Arrivals, Picture};
use crate::setup::light::LightSetup;
use crate::simulation::light_files::{
    CHANNELS, FLUENCE, HISTOGRAM, HITS, LIGHT_MAP, LIKELIHOOD, SOLIDS, TRACKS,
};
use crate::simulation::{LightResults, Photograph, Simulation, SolidLabel};
use crate::text::figure;

const ARRIVAL_TIMES: &str = "pictures/arrival.png";
const ARRIVAL_MAP: &str = "pictures/arrival_map.png";

/// A `*` stands for a step.
pub(super) fn file_names(light: &LightSetup) -> Result<Vec<String>> {
    let draws_hits = light.draws_pictures && !light.sources.is_empty() && light.map.is_none();
    let (daq, has_grid) = (light.daq.as_ref(), light.scoring.is_some());
    let files = [
        // Any trace writes a checkpoint when it is interrupted.
        (CHECKPOINT, true),
        (SOLIDS, true),
        (HITS, light.keeps_hits),
        (ARRIVAL_TIMES, draws_hits),
        (ARRIVAL_MAP, draws_hits),
        (CHANNELS, light.keeps_channels),
        (HISTOGRAM, daq.is_some_and(|daq| daq.histogram.is_some())),
        (LIKELIHOOD, daq.is_some_and(|daq| daq.likelihood.is_some())),
        (LIGHT_MAP, light.map.is_some()),
        (TRACKS, light.tracks.is_some()),
        (FLUENCE, has_grid),
        (fluence::IMAGE, has_grid),
        (fluence::PICTURE, has_grid && light.draws_pictures),
    ];
    let mut names = Vec::from_iter(files.iter().filter(|own| own.1).map(|own| own.0.to_owned()));
    names.extend(readouts::file_names(light));
    for camera in &light.cameras {
        for step in [None].into_iter().chain(light.every.map(|_| Some("*"))) {
            names.extend(photograph_names(&camera.name, step)?);
        }
    }
    Ok(names)
}

/// The file names of a camera's array and picture.
fn photograph_names(camera: &str, step: Option<&str>) -> Result<[String; 2]> {
    let (camera, step) = (file_name(camera)?, step.map_or(String::new(), |own| format!("_{own}")));
    Ok(["npz", "png"].map(|ending| format!("cameras/{camera}{step}.{ending}")))
}

pub(super) fn run(
    simulation: &mut Simulation<FolderSink<'_>>,
    light: &LightSetup,
    resumed: Option<ResumedLight>,
    title: &str,
    folder: &Folder,
) -> Result<()> {
    light_checkpoint::trace(simulation, light, resumed, folder, |simulation| {
        write_photographs(&simulation.final_photographs()?, None, folder)
    })?;
    match folder.is_owner() {
        true => {
            write_results(simulation.light_results()?, light, simulation.solids(), title, folder)
        }
        false => Ok(()),
    }
}

fn write_results(
    results: &LightResults,
    light: &LightSetup,
    solids: &[SolidLabel],
    title: &str,
    folder: &Folder,
) -> Result<()> {
    results
        .grids(light)?
        .iter()
        .try_for_each(|own| own.write_npz(&folder.claim(&own.file_name)?))?;
    readouts::write(light, results, light.draws_pictures.then_some(title), folder)?;
    if let Some(plot) =
        light.draws_pictures.then(|| arrival_times(&results.arrivals, title)).flatten()
    {
        plot.write(folder.create(ARRIVAL_TIMES)?)?;
        arrival_map(&results.arrival_map, title).write(folder.create(ARRIVAL_MAP)?)?;
    }
    if let Some(tracks) = &results.tracks {
        folder.write(TRACKS, tracks_text(tracks).as_bytes())?;
    }
    let mut paths = light.placement_paths();
    let header =
        format!("body,channel,index,detected{}\n", paths.as_ref().map_or("", |_| ",placement"));
    let rows = solids.iter().zip(&results.detected).map(|(solid, detected)| {
        let index = solid.index.map_or(String::new(), |index| index.to_string());
        let path = paths.as_mut().and_then(Iterator::next);
        let path = path.map_or(String::new(), |own| format!(",{}", csv_field(own)));
        format!("{},{},{index},{detected}{path}\n", csv_field(&solid.body), solid.channel)
    });
    folder.write(SOLIDS, (header + &String::from_iter(rows)).as_bytes())?;
    if let Some(scoring) = &light.scoring {
        fluence::write(scoring, results, light.draws_pictures.then_some(title), folder)?;
    }
    if let Some(histogram) = &results.histogram {
        histogram.save(folder.claim(HISTOGRAM)?)?;
    }
    let likelihood = results.likelihood.as_ref();
    likelihood.map_or(Ok(()), |columns| columns.write_csv_into(folder.create(LIKELIHOOD)?))
}

/// The files are numbered if they are one frame of a series.
pub(super) fn write_photographs(
    all: &[Photograph],
    step: Option<u64>,
    folder: &Folder,
) -> Result<()> {
    let suffix = step.map_or(String::new(), |step| format!("_{step:09}"));
    for photograph @ Photograph { brightness, background, .. } in all {
        let array = photograph.dataset(&suffix)?;
        array.write_npz(&folder.claim(&array.file_name)?)?;
        let picture = format!("{}png", array.file_name.trim_end_matches("npz"));
        // The background is middle grey, in every picture of a series alike.
        let white = if *background > 0.0 { 2.0 * background } else { 1.0 };
        let pixel = |value: &f64| {
            let grey = (255.0 * value / white).round() as u8;
            [grey, grey, grey, 255]
        };
        let size = [brightness.ncols(), brightness.nrows()];
        Picture { size, pixels: brightness.iter().map(pixel).collect() }
            .save(folder.claim(&picture)?)?;
    }
    Ok(())
}

/// A histogram, if any photon has arrived.
fn arrival_times(arrivals: &Arrivals, title: &str) -> Option<Plot> {
    const BINS: usize = 200;
    let (first, last) = (arrivals.quantile(0.0)?, arrivals.quantile(0.999)?);
    let margin = (0.03 * (last - first)).max(2e-3 * last.abs()).max(1e-15);
    let (start, width) = (first - margin, (last - first + 2.0 * margin) / BINS as f64);
    let counts = arrivals.histogram(start, last + margin, BINS).into_iter().enumerate();
    let steps = counts.flat_map(|(bin, count)| {
        [bin, bin + 1].map(|edge| [start + edge as f64 * width, (count as f64).max(0.5)])
    });
    let count = Axis::new(&format!("detected photons in {} ns", figure(width * 1e9)), "");
    Some(Plot {
        title: title.to_owned(),
        axes: [Axis::new("arrival time", "s"), count],
        logarithmic: true,
        curves: vec![Curve { name: "detected".to_owned(), points: steps.collect() }],
    })
}

/// Draws the range of directions in which photons have arrived.
fn arrival_map(times: &Array2<f64>, title: &str) -> Map {
    let lit = || times.indexed_iter().filter(|(_, time)| !time.is_nan()).map(|((x, y), _)| [x, y]);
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
        values: times.slice(s![across, up]).to_owned(),
    }
}
