//! `schlieren bench`.

use schlieren::bench::{Benchmark, Measurement};
use schlieren::lattice::Tuning;
use schlieren::text::figure;
use schlieren::{Error, Result};

use crate::console::{note, say};
use crate::devices::Choice;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the benchmarks whose names start like this, such as `flow/in-place`
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Print a JSON list of {name, value, unit, spread, device, size}
    #[arg(long)]
    json: bool,
    /// Time the flow with each width of vector and size of work-group
    #[arg(long)]
    sweep: bool,
    /// Print the time of each kernel too, for the benchmarks that have several
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    device: Choice,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = arguments.device.open()?;
    let mut names = Benchmark::names(&device);
    if let Some(unknown) =
        arguments.names.iter().find(|&start| !names.iter().any(|name| name.starts_with(start)))
    {
        return Err(Error::Input(format!(
            "no benchmark starts with `{unknown}`; there are {}",
            names.join(", ")
        )));
    }
    names.retain(|name| {
        arguments.names.is_empty() || arguments.names.iter().any(|start| name.starts_with(start))
    });
    note(format_args!("device {}", device.info()));

    let (widths, groups): (&[usize], &[usize]) = if device.info().is_cpu() {
        (&[4, 8, 16], &[128])
    } else {
        (&[1, 2, 4, 8], &[64, 128, 256])
    };
    let shapes: Vec<_> = widths
        .iter()
        .flat_map(|&lanes| groups.iter().map(move |&group| Some((lanes, group))))
        .collect();
    let mut all = Vec::new();
    for name in names {
        for &shape in
            if arguments.sweep && name.starts_with("flow") { &shapes[..] } else { &[None] }
        {
            let tuning = shape.map(|(lanes, group)| Tuning::new(lanes, group));
            let mut benchmark = Benchmark::new(&device, &name, tuning)?;
            let mut figures = benchmark.measure()?;
            if let Some((lanes, group)) = shape {
                figures.truncate(1);
                figures[0].size += &format!(", {lanes} lanes, groups of {group}");
            }
            for Measurement { name, value, unit, spread, size, .. } in &figures {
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
            all.extend(figures);
        }
    }
    if arguments.json {
        say(format_args!("{:#}", serde_json::json!(all)));
    }
    Ok(())
}
