//! The `schlieren` command: arguments and exit statuses.

mod bench;
mod console;
mod devices;
mod new;
mod progress;
mod render;
mod run;
mod signals;
mod validate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use schlieren::Error;
use schlieren::case::Case;
use schlieren::cluster::Ranks;

use signals::Signals;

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
    /// Write a commented case file to start from
    New(new::Arguments),
    /// Set a case up without running it: its numbers, its memory, and pictures of its geometry
    Check(run::Setup),
    /// Run a case file
    Run(run::Arguments),
    /// Draw the bodies of a case, or an event in its detector
    Render(render::Arguments),
    /// List the OpenCL devices
    Devices,
    /// Run published cases on your device, and print the results beside the reference
    Validate(validate::Arguments),
    /// Measure the speed of a device
    Bench(bench::Arguments),
    /// Print a JSON Schema of case files, for editors
    Schema,
    /// Print a script that lets a shell complete this command
    Completions {
        /// The shell
        shell: Shell,
    },
}

fn main() -> ExitCode {
    let (command, mut ranks) = (Arguments::parse().command, Ranks::alone());
    let is_run = matches!(command, Command::Run(_));
    let signals = Signals::catch();
    let has_set_up = is_run || matches!(command, Command::Check(_));
    if has_set_up {
        signals.abort_when_raised();
    } else if !matches!(command, Command::Validate(_)) {
        signals.exit_when_raised();
    }
    let outcome = match command {
        Command::New(arguments) => new::run(&arguments),
        Command::Check(arguments) => run::check(&arguments, &signals),
        Command::Run(arguments) => Ranks::join().and_then(|joined| {
            ranks = joined;
            run::run(&arguments, &ranks, &signals)
        }),
        Command::Render(arguments) => render::run(&arguments),
        Command::Devices => devices::list(),
        Command::Validate(arguments) => match validate::run(&arguments, &signals.raised) {
            Ok(false) => return ExitCode::FAILURE,
            outcome => outcome.map(drop),
        },
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Schema => {
            console::say(Case::schema());
            Ok(())
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "schlieren", &mut script);
            console::say(String::from_utf8_lossy(&script).trim_end());
            Ok(())
        }
    };
    // A run's results are its files, and those of the other commands are what they print.
    match console::failure().filter(|_| outcome.is_ok()) {
        Some(cause) if is_run => console::note(format_args!(
            "warning: {cause}; the run went on, and its results are whole"
        )),
        Some(cause) => {
            console::note(format_args!("error: {cause}"));
            return ExitCode::FAILURE;
        }
        None => {}
    }
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if has_set_up {
        signals.give_way();
    }
    let status = match error {
        Error::Input(_) | Error::Memory(_) => 2,
        Error::Diverged { .. } => 3,
        _ => 1,
    };
    ranks.fail(&error, status, |message| console::note(format_args!("error: {message}")));
    ExitCode::from(status)
}
