//! `schlieren run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use schlieren::Result;
use schlieren::case::{Case, Event, Run};
use schlieren::cluster::Ranks;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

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
    /// Go on from the checkpoint in the folder
    #[arg(long, conflicts_with = "overwrite")]
    resume: bool,
    #[command(flatten)]
    device: Choice,
}

pub fn run(arguments: &Arguments, ranks: &Ranks) -> Result<()> {
    let case = Case::read_with(&arguments.case, &arguments.set)?;
    let default = || Path::new("results").join(arguments.case.file_stem().unwrap_or_default());
    let folder = arguments.out.clone().unwrap_or_else(default);
    let mut meter = Meter::default();
    let observer = move |event| match event {
        _ if !ranks.leads() => {}
        Event::Fact(label, value) => meter.pause(|| say(format_args!("{label:16} {value}"))),
        Event::Warning(warning) => meter.pause(|| note(format_args!("warning: {warning}"))),
        Event::Progress(progress) => meter.show(&progress),
        _ => {}
    };
    // This must come before the device is opened: pocl's compiler chains to the handlers it finds.
    let interrupt = catch_signals();
    Run::new(&case, arguments.device.cluster(ranks)?, &folder)
        .overwrite(arguments.overwrite)
        .resume(arguments.resume)
        .interrupt(interrupt)
        .observer(observer)
        .start()?;
    if ranks.leads() {
        say(format_args!("{:16} {}", "results", folder.display()));
    }
    Ok(())
}

/// A second Ctrl-C ends the process at once. A second SIGTERM does not: batch systems repeat it.
fn catch_signals() -> Arc<AtomicBool> {
    let raised = Arc::<AtomicBool>::default();
    let caught = flag::register_conditional_default(SIGINT, raised.clone())
        .and_then(|_| flag::register(SIGINT, raised.clone()))
        .and_then(|_| flag::register(SIGTERM, raised.clone()));
    // `mpirun` passes this one on, and leaves the ranks the time to write.
    #[cfg(unix)]
    let caught = caught.and_then(|_| flag::register(signal_hook::consts::SIGUSR1, raised.clone()));
    if let Err(cause) = caught {
        note(format_args!("warning: Ctrl-C will write no checkpoint: {cause}"));
    }
    raised
}
