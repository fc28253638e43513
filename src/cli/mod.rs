//! The `schlieren` command: arguments and exit statuses. The binary and the Python package both run
//! it, and it is not part of the library's API.

mod bench;
mod console;
mod devices;
mod new;
mod progress;
mod render;
mod run;
mod signals;
mod validate;

use std::ffi::OsString;

use crate::Error;
use crate::case::Case;
use crate::cluster::Ranks;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use signals::Signals;

/// Simulates flow (lattice Boltzmann) and light (photon Monte Carlo) on any OpenCL device.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 success, 2 invalid input or not enough memory, 3 the flow diverged, 1 any other failure."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Create a commented case file from a template
    New(new::Arguments),
    /// Check a case without running it: print its derived parameters and memory use, and draw its geometry
    Check(run::Setup),
    /// Run a case file and write its results to a folder
    Run(run::Arguments),
    /// Render the geometry of a case, or an event display of its detector, to a PNG file
    Render(render::Arguments),
    /// List the OpenCL devices
    Devices,
    /// Run published validation cases and compare the results with their reference values
    Validate(validate::Arguments),
    /// Run the performance benchmarks on a device
    Bench(bench::Arguments),
    /// Print the JSON Schema of case files, for completion and checking in editors
    Schema,
    /// Print a shell completion script
    Completions {
        /// The shell to generate the script for
        shell: Shell,
    },
}

/// The library reports a decoder's panic on a damaged file as an error, which is enough to print.
pub fn silence_caught_panics() {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !Error::is_catching_panics() {
            default_hook(panic);
        }
    }));
}

/// Runs the command and returns its exit status. The first argument is the program's name. No other
/// thread may exist yet, since only the threads that start later leave signals to the command.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    silence_caught_panics();
    let (command, mut ranks) = (Arguments::parse_from(arguments).command, Ranks::alone());
    let is_run = matches!(command, Command::Run(_));
    let signals = Signals::install();
    let sets_up_case = is_run || matches!(command, Command::Check(_));
    if sets_up_case {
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
            Ok(false) => return 1,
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
    // A run's results are in its files, so lost output is only a warning. For the other commands
    // the output is the result.
    match console::write_error().filter(|_| outcome.is_ok()) {
        Some(cause) if is_run => console::note(format_args!(
            "warning: {cause}; the run continued to its end, and its results are whole"
        )),
        Some(cause) => {
            console::note(format_args!("error: {cause}"));
            return 1;
        }
        None => {}
    }
    let Err(error) = outcome else { return 0 };
    if sets_up_case {
        signals.abort_setup_if_raised();
    }
    let status = match error {
        Error::Input(_) | Error::Memory(_) => 2,
        Error::Diverged { .. } => 3,
        _ => 1,
    };
    ranks.fail(&error, status, |message| console::note(format_args!("error: {message}")));
    status
}
