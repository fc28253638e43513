//! `schlieren run`.

use std::path::{Path, PathBuf};

use schlieren::Result;
use schlieren::case::{Case, Event, Run};

use crate::console::{note, say};
use crate::devices::Choice;
use crate::progress::Meter;

#[derive(clap::Args)]
pub struct Arguments {
    /// The case file
    case: PathBuf,
    /// The folder for the results [default: results/NAME, after the case file]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Change a key of the case, as in flow.mach=0.05; may be given many times
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Replace the results of an earlier run in the folder
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    device: Choice,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let case = Case::read_with(&arguments.case, &arguments.set)?;
    let default = || Path::new("results").join(arguments.case.file_stem().unwrap_or_default());
    let folder = arguments.out.clone().unwrap_or_else(default);
    let mut meter = Meter::default();
    let observer = move |event| match event {
        Event::Fact(label, value) => meter.pause(|| say(format_args!("{label:16} {value}"))),
        Event::Warning(warning) => meter.pause(|| note(format_args!("warning: {warning}"))),
        Event::Progress(progress) => meter.show(&progress),
        _ => {}
    };
    Run::new(&case, &arguments.device.open()?, &folder)
        .overwrite(arguments.overwrite)
        .observer(observer)
        .start()?;
    say(format_args!("{:16} {}", "results", folder.display()));
    Ok(())
}
