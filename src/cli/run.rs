//! `schlieren run` and `schlieren check`.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::case::{Case, Event, Run};
use crate::cluster::Ranks;

use crate::cli::console::{note, say};
use crate::cli::devices::Selection;
use crate::cli::progress::ProgressDisplay;
use crate::cli::signals::Signals;

#[derive(clap::Args)]
pub struct Setup {
    /// The case file
    case: PathBuf,
    /// The results folder [default: results/NAME for the case file NAME.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Override a key of the case, as in flow.mach=0.05; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    device: Selection,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    setup: Setup,
    /// Replace the results of an earlier run in the results folder
    #[arg(long)]
    overwrite: bool,
    /// Restart from the checkpoint in the results folder
    #[arg(long, conflicts_with = "overwrite")]
    resume: bool,
}

impl Setup {
    fn folder(&self) -> PathBuf {
        let default = || Path::new("results").join(self.case.file_stem().unwrap_or_default());
        self.out.clone().unwrap_or_else(default)
    }

    fn run<'a>(&self, case: &'a Case, ranks: &'a Ranks, signals: &Signals) -> Result<Run<'a>> {
        let mut display = ProgressDisplay::default();
        let observer = move |event| match event {
            _ if !ranks.leads() => {}
            Event::Fact(label, value) => display.pause(|| fact(&label, value)),
            Event::Warning(warning) => display.pause(|| note(format_args!("warning: {warning}"))),
            Event::Progress(progress) => display.show(&progress),
        };
        let run = Run::new(case, self.device.cluster(ranks)?, self.folder()).observer(observer);
        // SAFETY: whoever gives the command a case answers for its kernels, as the manual says.
        let run = unsafe { run.allow_kernels() };
        Ok(run.interrupt(signals.raised.clone()).abort(signals.abort.clone()))
    }
}

fn fact(label: &str, value: impl std::fmt::Display) {
    say(format_args!("{label:16} {value}"));
}

pub fn check(setup: &Setup, signals: &Signals) -> Result<()> {
    let (case, ranks) = (Case::read_with(&setup.case, &setup.set)?, Ranks::alone());
    let pictures = setup.run(&case, &ranks, signals)?.check()?;
    pictures.iter().for_each(|path| fact("picture", path.display()));
    fact("checked", "the case is ready to run");
    Ok(())
}

pub fn run(arguments: &Arguments, ranks: &Ranks, signals: &Signals) -> Result<()> {
    let Arguments { setup, overwrite, resume } = arguments;
    let case = Case::read_with(&setup.case, &setup.set)?;
    setup.run(&case, ranks, signals)?.overwrite(*overwrite).resume(*resume).start()?;
    if ranks.leads() {
        fact("results", setup.folder().display());
        fact("report", setup.folder().join("report.html").display());
    }
    Ok(())
}
