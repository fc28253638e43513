//! `schlieren validate`.

mod studies;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use schlieren::case::{Case, Event, Run, Summary};
use schlieren::cluster::{Cluster, Ranks};
use schlieren::text::significant;
use schlieren::{Error, Result};

use crate::console::say;
use crate::devices::Choice;
use crate::progress::Meter;
use studies::{FILES, STUDIES, Study};

#[derive(clap::Args)]
pub struct Arguments {
    /// The studies to run [default: the small ones, which take some minutes on a CPU]
    #[arg(value_name = "NAME", value_parser = STUDIES.map(|study| study.name))]
    names: Vec<String>,
    /// Run the large studies too, which need a GPU
    #[arg(long, conflicts_with = "names")]
    large: bool,
    /// Keep the cases and their results in this new folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Change a key of the flow or of the light in each case that has one, as in flow.storage=moments
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    device: Choice,
}

/// A result beside its reference.
struct Figure {
    what: &'static str,
    found: f64,
    reference: f64,
    tolerance: f64,
}

struct Runner<'a> {
    cluster: Cluster,
    folder: PathBuf,
    changes: Vec<&'a str>,
    interrupt: &'a Arc<AtomicBool>,
    runs: usize,
}

struct Outcome {
    summary: Summary,
    folder: PathBuf,
}

/// Returns whether every figure holds.
pub fn run(arguments: &Arguments, interrupt: &Arc<AtomicBool>) -> Result<bool> {
    let is_wanted = |study: &&Study| match &arguments.names[..] {
        [] => arguments.large || !study.is_large,
        names => names.iter().any(|name| name == study.name),
    };
    let studies: Vec<&Study> = STUDIES.iter().filter(is_wanted).collect();
    let applies = |change: &str, study: &Study| change.trim_start().starts_with(study.table);
    if let Some(idle) =
        arguments.set.iter().find(|own| !studies.iter().any(|study| applies(own, study)))
    {
        return Err(Error::Input(format!(
            "--set {idle}: a key here is under `flow` or `light`, and needs a study of that"
        )));
    }
    let cluster = arguments.device.cluster(&Ranks::alone())?;
    let scratch =
        tempfile::tempdir().map_err(|cause| Error::unwritable(&std::env::temp_dir(), cause))?;
    let folder = arguments.out.clone().unwrap_or_else(|| scratch.path().to_owned());
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::Input(format!(
            "{} is not empty; choose another folder",
            folder.display()
        )));
    }
    for (name, content) in FILES {
        let written =
            fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), content));
        written.map_err(|cause| Error::unwritable(&folder.join(name), cause))?;
    }

    cluster.devices().iter().for_each(|device| say(format_args!("device {}", device.info())));
    say(format_args!("{:32}{:>12}{:>12}{:>11}", "", "schlieren", "reference", "tolerance"));
    let (mut runner, mut misses) =
        (Runner { cluster, folder, changes: Vec::new(), interrupt, runs: 0 }, 0);
    for study in studies {
        say(format_args!("{}: {}", study.name, study.about));
        runner.changes =
            arguments.set.iter().map(String::as_str).filter(|own| applies(own, study)).collect();
        for Figure { what, found, reference, tolerance } in (study.measure)(&mut runner)? {
            let holds = (found - reference).abs() <= tolerance;
            let [found, reference] = [found, reference].map(|value| significant(value, 5));
            let (tolerance, verdict) =
                (significant(tolerance, 2), if holds { "holds" } else { "MISSES" });
            say(format_args!("  {what:30}{found:>12}{reference:>12}{tolerance:>11}  {verdict}"));
            misses += usize::from(!holds);
        }
    }
    say(if misses == 0 {
        "all figures hold".to_owned()
    } else {
        format!("{misses} of the figures miss")
    });
    Ok(misses == 0)
}

impl Runner<'_> {
    fn run(&mut self, name: &str, changes: &[&str]) -> Result<Outcome> {
        let case = Case::read_with(
            self.folder.join(format!("{name}.toml")),
            &[changes, &self.changes].concat(),
        )?;
        self.runs += 1;
        let (folder, mut meter) =
            (self.folder.join(format!("{:02}_{name}", self.runs)), Meter::bar_only());
        let observer = |event| {
            if let Event::Progress(progress) = event {
                meter.show(&progress);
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
    /// A figure that the run did not give is NaN, and misses.
    fn number(&self, key: &str) -> f64 {
        self.summary.number(key).unwrap_or(f64::NAN)
    }

    fn column(&self, file: &str, name: &str) -> Result<Vec<f64>> {
        let path = self.folder.join(file);
        let fault = |cause| Error::Input(format!("cannot read {}: {cause}", path.display()));
        let mut reader = csv::Reader::from_path(&path).map_err(fault)?;
        let index = reader.headers().map_err(fault)?.iter().position(|title| title == name);
        let rows = reader.deserialize::<Vec<f64>>();
        rows.map(|row| row.map(|row| index.map_or(f64::NAN, |n| row[n])).map_err(fault)).collect()
    }
}
