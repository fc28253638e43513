//! Writes what is due at each step of a run, and keeps what a checkpoint needs of that.

use std::path::PathBuf;

use super::checkpoint::Notes;
use super::fields::{FieldFiles, Writer};
use super::probes::Line;
use super::run::Prepared;
use super::{Flow, series};
use crate::case::results::CHECKPOINT;
use crate::error::Result;
use crate::lattice::Lattice;
use crate::output::{Folder, Series, file_name};

/// So many slabs of fields may wait for the disk while the device goes on.
const WAITING_SLABS: usize = 24;

pub(super) struct Recorder<'a> {
    flow: &'a Flow,
    title: &'a str,
    folder: &'a Folder,
    pub notes: Notes,
    writer: Writer,
    probes: Vec<Series>,
    pub forces: Vec<Series>,
    totals: Option<Series>,
}

impl<'a> Recorder<'a> {
    pub fn new(flow: &'a Flow, title: &'a str, folder: &'a Folder, notes: Notes) -> Result<Self> {
        let open = |name: &str, columns: Vec<String>| {
            Series::create(folder, name, &columns, notes.series.get(name))
        };
        let probes = flow.probes.iter().map(|line| open(&line.file, Line::columns(flow)));
        let forces = (flow.balances.iter()).map(|balance| {
            open(&format!("forces/{}.csv", balance.file_name), balance.columns(&flow.grid))
        });
        Ok(Self {
            flow,
            title,
            folder,
            writer: Writer::spawn(<_>::default(), WAITING_SLABS),
            probes: probes.collect::<Result<_>>()?,
            forces: forces.collect::<Result<_>>()?,
            totals: flow.series.map(|_| open(series::FILE, series::columns(flow))).transpose()?,
            notes,
        })
    }

    /// The first step after this one at which anything is due.
    pub fn next_after(&self, step: u64) -> u64 {
        let flow = self.flow;
        let intervals = (flow.probes.iter().map(|line| line.every))
            .chain(flow.slices.iter().map(|slice| slice.every))
            .chain(flow.balances.iter().map(|balance| Some(balance.every)))
            .chain([flow.output.every, flow.series, flow.checkpoints.flatten()]);
        let next = |since: u64, every: u64| {
            step.checked_sub(since).map_or(since, |past| {
                since.saturating_add((past / every + 1).saturating_mul(every))
            })
        };
        let averages = flow.averaging.map(|averaging| next(averaging.after, averaging.every));
        let sound = flow.balances.first().map(|_| self.notes.acoustics.next_sample());
        intervals
            .flatten()
            .map(|every| next(0, every))
            .chain(averages)
            .chain(sound)
            .min()
            .unwrap_or(u64::MAX)
    }

    /// At the `last` step everything is due.
    pub fn record(
        &mut self,
        Prepared { lattice, probes, tasks, .. }: &mut Prepared<'_>,
        last: bool,
    ) -> Result<()> {
        let (flow, step) = (self.flow, lattice.steps());
        let due =
            |every: Option<u64>| last || every.is_some_and(|every| step.is_multiple_of(every));
        if flow
            .averaging
            .is_some_and(|a| step >= a.after && (step - a.after).is_multiple_of(a.every))
        {
            lattice.accumulate()?;
        }
        for ((line, probe), series) in flow.probes.iter().zip(probes).zip(&mut self.probes) {
            if due(line.every) {
                line.record(flow, lattice, probe, series)?;
            }
        }
        if !flow.balances.is_empty() {
            self.notes.acoustics.listen(flow, lattice)?;
        }
        // Before the first step the fluid has not yet met the bodies.
        let weighed = flow.balances.iter().zip(&mut self.forces);
        let weighed: Vec<_> =
            weighed.filter(|(balance, _)| last || (step > 0 && due(Some(balance.every)))).collect();
        if !weighed.is_empty() {
            let loads = lattice.loads()?;
            for (balance, series) in weighed {
                series.append([balance.row(
                    flow.grid.time(step),
                    loads.on(tasks.bodies[balance.body])?,
                    &flow.grid,
                )])?;
            }
        }
        if let Some(totals) = self.totals.as_mut().filter(|_| due(flow.series)) {
            totals.append([series::row(flow, lattice)?])?;
        }
        for slice in flow.slices.iter().filter(|slice| due(slice.every)) {
            self.write(&slice.files, lattice)?;
        }
        if due(flow.output.every) {
            self.write(&flow.output.files, lattice)?;
            self.draw(lattice)?;
        }
        Ok(())
    }

    /// Saves the run as it is before this step is recorded, and returns the file's path.
    pub fn checkpoint(&mut self, lattice: &mut Lattice) -> Result<PathBuf> {
        self.writer.wait()?;
        let all = self.probes.iter().chain(&self.forces).chain(&self.totals).map(Series::save);
        self.notes.series = lattice.cluster().ranks().agree(all.collect())?;
        let path = self.folder.claim(CHECKPOINT)?;
        lattice.save(&path, &self.notes.encode()).map(|()| path)
    }

    /// Draws the plots, and waits until everything is written. The run has ended at this time.
    pub fn finish(&mut self, end: f64) -> Result<()> {
        let (flow, folder) = (self.flow, self.folder);
        if !folder.is_ours() {
            return self.writer.finish().map(drop);
        }
        for (balance, series) in flow.balances.iter().zip(&self.forces) {
            let title = format!("{}; {}", self.title, flow.obstacles[balance.body].name);
            let draft = folder.draft(&format!("forces/{}.png", balance.file_name))?;
            balance.plot(series, end, &flow.grid, title)?.write(draft)?;
        }
        let plots = self.totals.as_ref().map(|totals| series::plots(totals, end, self.title));
        for (name, plot) in plots.transpose()?.into_iter().flatten() {
            plot.write(folder.draft(&format!("pictures/{name}.png"))?)?;
        }
        self.writer.finish().map(drop)
    }

    fn write(&mut self, files: &FieldFiles, lattice: &mut Lattice) -> Result<()> {
        let written = self.notes.written.entry(files.collection()).or_default();
        files.write(self.flow, lattice, self.folder, &mut self.writer, written)
    }

    fn draw(&mut self, lattice: &mut Lattice) -> Result<()> {
        let output = &self.flow.output;
        let number = output.every.map_or(String::new(), |_| format!("_{:09}", lattice.steps()));
        for field in &output.pictures {
            if field.exists(lattice) {
                let name = format!("pictures/{}{number}.png", file_name(&field.name)?);
                let (map, folder) = (
                    self.flow.picture(lattice, field, output.plane, self.title)?,
                    self.folder.clone(),
                );
                if folder.is_ours() {
                    self.writer.submit(move |_| map.write(folder.draft(&name)?))?;
                }
            }
        }
        Ok(())
    }
}
