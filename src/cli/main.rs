//! The `schlieren` command: arguments and exit statuses.

mod bench;
mod console;
mod devices;
mod progress;
mod render;
mod run;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use schlieren::Error;
use schlieren::cluster::Ranks;

/// Simulates flow (lattice Boltzmann) and light (photon Monte Carlo) on any OpenCL device.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done, 2 bad input or does not fit, 3 diverged, 1 anything else."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a case file
    Run(run::Arguments),
    /// Draw the bodies of a case, or an event in its detector
    Render(render::Arguments),
    /// List the OpenCL devices
    Devices,
    /// Measure the speed of a device
    Bench(bench::Arguments),
}

fn main() -> ExitCode {
    let (command, mut ranks) = (Arguments::parse().command, Ranks::alone());
    let outcome = match command {
        Command::Run(arguments) => Ranks::join().and_then(|joined| {
            ranks = joined;
            run::run(&arguments, &ranks)
        }),
        Command::Render(arguments) => render::run(&arguments),
        Command::Devices => devices::list(),
        Command::Bench(arguments) => bench::run(&arguments),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let status = match error {
        Error::Input(_) | Error::Memory(_) => 2,
        Error::Diverged { .. } => 3,
        _ => 1,
    };
    ranks.fail(&error, status, |message| console::note(format_args!("error: {message}")));
    ExitCode::from(status)
}
