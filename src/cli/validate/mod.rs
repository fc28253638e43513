//! `schlieren validate`: runs published cases and compares them with their reference values.

mod comparison;
mod engineering;
mod runner;
mod studies;
mod turbulence;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::cluster::Ranks;
use crate::text::significant;
use crate::{Error, Result};

use crate::cli::console::say;
use crate::cli::devices::Selection;
use comparison::Comparison;
use runner::Runner;
use studies::{FILES, STUDIES, Study};

#[derive(clap::Args)]
pub struct Arguments {
    /// The validation studies to run [default: the small ones, which take a few minutes on a CPU]
    #[arg(value_name = "NAME", value_parser = STUDIES.map(|study| study.name))]
    names: Vec<String>,
    /// Also run the large studies, which need a GPU
    #[arg(long, conflicts_with = "names")]
    large: bool,
    /// Keep the case files and their results in this folder, which must be new or empty
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Override a `flow` key in all flow studies or a `light` key in all light studies, as in
    /// flow.storage=moments; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    device: Selection,
}

/// Returns whether every result is within its tolerance.
pub fn run(arguments: &Arguments, interrupt: &Arc<AtomicBool>) -> Result<bool> {
    let is_wanted = |study: &&Study| match &arguments.names[..] {
        [] => arguments.large || !study.is_large,
        names => names.iter().any(|name| name == study.name),
    };
    let studies: Vec<&Study> = STUDIES.iter().filter(is_wanted).collect();
    let applies = |change: &str, study: &Study| change.trim_start().starts_with(study.key_prefix);
    if let Some(unused) =
        arguments.set.iter().find(|change| !studies.iter().any(|study| applies(change, study)))
    {
        return Err(Error::Input(format!(
            "--set {unused}: the key must start with `flow.` or `light.`, and needs a study of that kind among those selected"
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
    let (mut runner, mut failures) = (Runner::new(cluster, folder, interrupt), 0);
    for study in studies {
        say(format_args!("{}: {}", study.name, study.description));
        runner.changes = arguments
            .set
            .iter()
            .map(String::as_str)
            .filter(|change| applies(change, study))
            .collect();
        for Comparison { quantity, computed, reference, tolerance } in (study.measure)(&mut runner)?
        {
            let passes = (computed - reference).abs() <= tolerance;
            let [computed, reference] = [computed, reference].map(|value| significant(value, 5));
            let (tolerance, verdict) =
                (significant(tolerance, 2), if passes { "pass" } else { "FAIL" });
            say(format_args!(
                "  {quantity:30}{computed:>12}{reference:>12}{tolerance:>11}  {verdict}"
            ));
            failures += usize::from(!passes);
        }
    }
    say(if failures == 0 {
        "all results are within tolerance".to_owned()
    } else {
        format!("results outside their tolerance: {failures}")
    });
    Ok(failures == 0)
}
