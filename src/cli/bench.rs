//! `schlieren bench`: times the solvers on one device.

use crate::bench::{Benchmark, Measurement};
use crate::text::figure;
use crate::{Error, Result};

use crate::cli::console::{note, say};
use crate::cli::devices::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the benchmarks whose names start with NAME, such as `flow/in-place`
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Print the results as a JSON list of {name, value, unit, spread, device, size}
    #[arg(long)]
    json: bool,
    /// Also time the flow benchmarks with every work-group shape that the autotuner compares
    #[arg(long)]
    sweep: bool,
    /// Also print the time of each kernel, for benchmarks that launch several
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    device: Selection,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = arguments.device.open()?;
    let mut names = Benchmark::names(&device);
    if let Some(unknown) =
        arguments.names.iter().find(|&start| !names.iter().any(|name| name.starts_with(start)))
    {
        return Err(Error::Input(format!(
            "no benchmark starts with `{unknown}`; the benchmarks are {}",
            names.join(", ")
        )));
    }
    names.retain(|name| {
        arguments.names.is_empty() || arguments.names.iter().any(|start| name.starts_with(start))
    });
    note(format_args!("device {}", device.info()));

    let mut all = Vec::new();
    for name in names {
        let tunings = Benchmark::tunings(&device, &name).into_iter().filter(|_| arguments.sweep);
        for tuning in [None].into_iter().chain(tunings.map(Some)) {
            let mut benchmark = Benchmark::new(&device, &name, tuning)?;
            let mut measurements = benchmark.measure()?;
            if let Some(tuning) = tuning {
                measurements.truncate(1);
                measurements[0].size += &format!(", {tuning}");
            }
            for Measurement { name, value, unit, spread, size, .. } in &measurements {
                let line = format!(
                    "{name:28}{:>9} {unit:7} spread {:<10} {size}",
                    figure(*value),
                    figure(*spread)
                );
                if arguments.json { note(line) } else { say(line) }
            }
            if arguments.profile {
                benchmark
                    .profile()?
                    .to_string()
                    .lines()
                    .for_each(|line| note(format_args!("  {line}")));
            }
            all.extend(measurements);
        }
    }
    if arguments.json {
        say(format_args!("{:#}", serde_json::json!(all)));
    }
    Ok(())
}
