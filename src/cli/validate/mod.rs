//! `schlieren validate`: runs published cases and compares them with their reference values.

mod comparison;
mod engineering;
mod exact_flow;
mod flow;
mod light;
mod report;
mod runner;
mod studies;
mod turbulence;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::cluster::Ranks;
use crate::{Error, Result};

use crate::cli::console::{note, say};
use crate::cli::devices::Selection;
use report::Report;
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
    /// The report of all studies [default: validation.html, in the folder of --out or else the current one]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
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
    let report_path = report_path(arguments)?;
    for (name, content) in FILES {
        let written =
            fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), content));
        written.map_err(|cause| Error::unwritable(&folder.join(name), cause))?;
    }

    cluster.devices().iter().for_each(|device| say(format_args!("device {}", device.info())));
    say(format_args!("{:32}{:>12}{:>12}{:>11}", "", "schlieren", "reference", "tolerance"));
    let mut report = Report {
        devices: cluster.devices().to_vec(),
        changes: &arguments.set,
        findings: Vec::new(),
    };
    let (mut runner, mut first_error) = (Runner::new(cluster, folder, interrupt), None);
    for study in studies {
        say(format_args!("{}: {}; {}", study.name, study.description, study.source));
        runner.changes = arguments
            .set
            .iter()
            .map(String::as_str)
            .filter(|change| applies(change, study))
            .collect();
        match (study.measure)(&mut runner) {
            Ok(results) => {
                for own in &results {
                    let [computed, reference, tolerance, verdict] = own.cells();
                    say(format_args!(
                        "  {:30}{computed:>12}{reference:>12}{tolerance:>11}  {verdict}",
                        own.quantity
                    ));
                }
                report.findings.push((study.name, Ok(results)));
            }
            Err(error @ (Error::Input(_) | Error::Interrupted(_))) => {
                first_error = Some(error);
                break;
            }
            // A study that diverges or does not fit the device leaves the others worth running.
            Err(error) => {
                say(format_args!("  FAIL: {error}"));
                report.findings.push((study.name, Err(error.to_string())));
                first_error.get_or_insert(error);
            }
        }
    }
    if let Some(path) = report_path.filter(|_| !report.findings.is_empty()) {
        report.write(&path)?;
        say(format_args!("the report is {}", path.display()));
    }
    first_error.map_or(Ok(()), Err)?;
    say(match report.failures() {
        0 => "all results are within tolerance".to_owned(),
        failures => format!("studies with results outside their tolerance: {failures}"),
    });
    Ok(report.failures() == 0)
}

/// A report that the user has not asked for stops no validation.
fn report_path(arguments: &Arguments) -> Result<Option<PathBuf>> {
    if let Some(path) = &arguments.report {
        return report::require_free(path).map(|()| Some(path.clone()));
    }
    let path = arguments.out.clone().unwrap_or_default().join("validation.html");
    let warn = |cause| note(format_args!("warning: there will be no report: {cause}"));
    Ok(report::require_free(&path).map_err(warn).ok().map(|()| path))
}
