//! Advances a flow to its stop, and writes the files that are due on the way.

use std::path::PathBuf;

use super::sink::FolderSink;
use super::vtk_series::{FieldFiles, FieldWriter};
use super::{light, pictures, plots, surfaces};
use crate::error::{Error, Result};
use crate::output::{Folder, SeriesFile, file_name};
use crate::setup::Setup;
use crate::setup::flow::{FlowSetup, OutputField, next_multiple};
use crate::simulation::{OutputState, Simulation, Sink, TRACERS, tracer_columns};

pub(super) const CHECKPOINT: &str = "checkpoint.bin";

/// The files that a resumed run appends to.
pub(super) fn series_file_names(flow: &FlowSetup) -> Vec<String> {
    let recording = &flow.recording;
    (recording.probes.iter().map(|probe| probe.file_name()))
        .chain(recording.forces.iter().map(|monitor| monitor.file_name("csv")))
        .chain(flow.openings.iter().map(|opening| opening.file_name()))
        .chain(recording.totals.map(|_| FlowSetup::TOTALS_FILE.to_owned()))
        .collect()
}

/// A `*` stands for a step.
pub(super) fn file_names(flow: &FlowSetup) -> Result<Vec<String>> {
    // Any flow writes a checkpoint when it is interrupted.
    let mut names = vec![CHECKPOINT.to_owned()];
    names.extend(FieldFiles::all(flow).iter().flat_map(FieldFiles::file_names));
    for field in &flow.recording.output.pictures {
        names.push(picture_name(flow, field, "*")?);
    }
    names.extend(flow.tracers.as_ref().map(|_| TRACERS.to_owned()));
    Ok([names, series_file_names(flow), plots::file_names(flow), surfaces::file_names(flow)]
        .concat())
}

fn picture_name(flow: &FlowSetup, field: &OutputField, step: &str) -> Result<String> {
    let step = flow.recording.output.every.map_or(String::new(), |_| format!("_{step}"));
    Ok(format!("pictures/{}{step}.png", file_name(&field.name)?))
}

/// `resumed` is the state of the files in the checkpoint that the simulation has come from.
pub(super) fn run(
    simulation: &mut Simulation<FolderSink<'_>>,
    setup: &Setup,
    flow: &FlowSetup,
    resumed: Option<OutputState>,
    folder: &Folder,
) -> Result<()> {
    let (ranks, first_step) = (simulation.cluster().ranks().clone(), simulation.steps());
    let checkpoints = flow.recording.checkpoints.or(resumed.as_ref().map(|_| None));
    let OutputState { series: saved, written } = resumed.unwrap_or_default();
    for series in simulation.series().to_vec() {
        let name = series.file_name;
        let file = SeriesFile::create(folder, &name, &series.columns, saved.get(&name))?;
        simulation.sink_mut().series.insert(name, file);
    }
    let (files, mut writer) = (FieldFiles::all(flow), FieldWriter::new(folder, written));
    let (output, frames) = (&flow.recording.output, setup.light.as_ref().and_then(|own| own.every));
    let intervals = files.iter().map(|files| files.every);
    let intervals = Vec::from_iter(intervals.chain([frames, checkpoints.flatten()]).flatten());

    loop {
        let (step, is_last) = (simulation.steps(), simulation.stopped_by()?.is_some());
        let is_multiple =
            |every: Option<u64>| every.is_some_and(|every| step.is_multiple_of(every));
        if ranks.any(simulation.sink().is_interrupted())? && !is_last {
            return interrupt(simulation, &mut writer, folder);
        }
        if checkpoints.is_some_and(|every| is_last || (step > first_step && is_multiple(every))) {
            save(simulation, &mut writer, folder)?;
        }
        simulation.record(is_last)?;
        for files in files.iter().filter(|files| is_last || is_multiple(files.every)) {
            writer.write(files, flow, simulation.lattice_mut()?)?;
        }
        for field in output.pictures.iter().filter(|_| is_last || is_multiple(output.every)) {
            if field.exists(simulation.lattice_mut()?) {
                let plane = (output.plane, &flow.grid.whole(1));
                let map = pictures::draw(simulation, flow, field, plane, &setup.title)?;
                let name = picture_name(flow, field, &format!("{step:09}"))?;
                writer.on_first_rank(move |folder| map.write(folder.create(&name)?))?;
            }
        }
        if is_last || is_multiple(output.every) {
            surfaces::write(simulation, flow, &mut writer, (&setup.title, is_last))?;
        }
        if is_multiple(frames) {
            light::write_photographs(&simulation.photographs()?, Some(step), folder)?;
        }
        if is_last {
            break;
        }
        let next = intervals.iter().map(|&every| next_multiple(step, every)).min();
        match simulation.advance_briefly(next.unwrap_or(u64::MAX)) {
            Err(Error::Interrupted(_)) => return interrupt(simulation, &mut writer, folder),
            outcome => outcome?,
        }
    }

    let draw =
        || plots::draw_series(simulation.sink(), flow, simulation.time(), &setup.title, folder);
    ranks.agree(if folder.is_owner() { draw() } else { Ok(()) }.and_then(|()| writer.finish()))?;
    simulation.summary()?;
    if flow.tracers.is_some() {
        let doses = simulation.doses()?;
        if folder.is_owner() && !doses.tracers().is_empty() {
            tracer_columns(&doses, &flow.grid).write_csv_into(folder.create(TRACERS)?)?;
            plots::draw_doses(&doses, &setup.title, folder)?;
        }
    }
    Ok(())
}

/// Saves the run, and fails with the message that says so.
fn interrupt(
    simulation: &mut Simulation<FolderSink<'_>>,
    writer: &mut FieldWriter,
    folder: &Folder,
) -> Result<()> {
    let (path, step) = (save(simulation, writer, folder)?, simulation.steps());
    Err(Error::Interrupted(format!(" at step {step}; --resume goes on from {}", path.display())))
}

/// Saves the run as it is before this step is recorded, and returns the checkpoint's path.
fn save(
    simulation: &mut Simulation<FolderSink<'_>>,
    writer: &mut FieldWriter,
    folder: &Folder,
) -> Result<PathBuf> {
    let written = writer.wait()?;
    let series =
        simulation.sink().series.iter().map(|(name, file)| Ok((name.clone(), file.save()?)));
    let series = simulation.cluster().ranks().agree(series.collect())?;
    let path = folder.claim(CHECKPOINT)?;
    simulation.save_with(&path, OutputState { series, written }).map(|()| path)
}
