//! Runs the case files of the validation studies, and reads their results.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::case::{Case, Event, Run, Summary};
use crate::cluster::Cluster;
use crate::{Error, Result};

use crate::cli::progress::ProgressDisplay;

pub struct Runner<'a> {
    cluster: Cluster,
    folder: PathBuf,
    /// The user's `--set` options that apply to the current study.
    pub changes: Vec<&'a str>,
    interrupt: &'a Arc<AtomicBool>,
    runs: usize,
}

pub struct Outcome {
    summary: Summary,
    folder: PathBuf,
}

impl<'a> Runner<'a> {
    /// `folder` holds the case files, and receives a numbered results folder for each run.
    pub fn new(cluster: Cluster, folder: PathBuf, interrupt: &'a Arc<AtomicBool>) -> Self {
        Self { cluster, folder, changes: Vec::new(), interrupt, runs: 0 }
    }

    pub fn run(&mut self, name: &str, changes: &[&str]) -> Result<Outcome> {
        let case = Case::read_with(
            self.folder.join(format!("{name}.toml")),
            &[changes, &self.changes].concat(),
        )?;
        self.runs += 1;
        let (folder, mut display) =
            (self.folder.join(format!("{:02}_{name}", self.runs)), ProgressDisplay::bar_only());
        let observer = |event| {
            if let Event::Progress(progress) = event {
                display.show(&progress);
            }
        };
        let run = Run::new(&case, &self.cluster, &folder).interrupt(self.interrupt.clone());
        match run.observer(observer).start() {
            Err(Error::Interrupted(_)) => Err(Error::Interrupted(String::new())),
            outcome => Ok(Outcome { summary: outcome?, folder }),
        }
    }
}

impl Outcome {
    /// A value that the summary lacks is NaN, which fails every comparison.
    pub fn number(&self, key: &str) -> f64 {
        self.summary.number(key).unwrap_or(f64::NAN)
    }

    pub fn last(&self, file: &str, name: &str) -> Result<f64> {
        Ok(self.column(file, name)?.last().copied().unwrap_or(f64::NAN))
    }

    pub fn column(&self, file: &str, name: &str) -> Result<Vec<f64>> {
        let path = self.folder.join(file);
        let unreadable = |cause| Error::Input(format!("cannot read {}: {cause}", path.display()));
        let mut reader = csv::Reader::from_path(&path).map_err(unreadable)?;
        let index = reader.headers().map_err(unreadable)?.iter().position(|title| title == name);
        let rows = reader.deserialize::<Vec<f64>>();
        rows.map(|row| row.map(|row| index.map_or(f64::NAN, |n| row[n])).map_err(unreadable))
            .collect()
    }
}
