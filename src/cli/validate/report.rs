//! The report of a validation: all studies on one page that needs no other file.

use std::fmt::Write as _;
use std::io::{Read, Write};
use std::path::Path;

use crate::Result;
use crate::device::Device;
use crate::error::{Error, require};
use crate::io::atomic_file::AtomicFile;
use crate::io::{folder, input};
use crate::output::escaped;

use super::comparison::Comparison;
use super::studies::{STUDIES, Study};

/// It also tells an earlier report from a file of the user's.
const START: &str = "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>Validation of schlieren</title>\n";
const STYLE: &str = include_str!("../../run/report.css");

/// The results of a study, or the error that has ended it.
pub type Finding = std::result::Result<Vec<Comparison>, String>;

pub struct Report<'a> {
    pub devices: Vec<Device>,
    /// The user's `--set` options.
    pub changes: &'a [String],
    /// By the name of each study that has run.
    pub findings: Vec<(&'static str, Finding)>,
}

/// Finds out before any work whether a report can go there.
pub fn require_free(path: &Path) -> Result<()> {
    let mut start = [0; START.len()];
    require!(
        !path.exists()
            || (path.is_file()
                && input::open(path)?.read_exact(&mut start).is_ok()
                && start == START.as_bytes()),
        "{} is not an earlier report, so it is not replaced; name another file with --report",
        path.display()
    );
    let parent = path.parent().filter(|own| *own != "").unwrap_or(Path::new("."));
    folder::create_writable(parent).map_err(|cause| Error::unwritable(path, cause))
}

fn passes(finding: &Finding) -> bool {
    finding.as_ref().is_ok_and(|all| all.iter().all(Comparison::passes))
}

impl Report<'_> {
    pub fn failures(&self) -> usize {
        self.findings.iter().filter(|own| !passes(&own.1)).count()
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut file = AtomicFile::create_unique(path)?;
        file.write_all(self.page().as_bytes()).map_err(|cause| Error::unwritable(path, cause))?;
        file.commit()
    }

    fn page(&self) -> String {
        let (run, failed) = (self.findings.len(), self.failures());
        let mut page = format!(
            r#"{START}<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{STYLE}th {{ width: auto; }} td, th {{ overflow-wrap: normal; }} tbody {{ border-top: 1px solid #d0d7de; }} tr:nth-child(odd) {{ background: none; }}</style>
<h1>Validation of schlieren {}</h1>
<p{}>Of {} cases, {} passed, {failed} failed and {} were not run.</p>
"#,
            env!("CARGO_PKG_VERSION"),
            if failed > 0 { r#" class="error""# } else { "" },
            STUDIES.len(),
            run - failed,
            STUDIES.len() - run,
        );
        for info in self.devices.iter().map(Device::info) {
            let device = escaped(&format!("{info}, with the driver {}", info.driver));
            let _ = writeln!(page, r#"<p class="aside">Device {device}</p>"#);
        }
        for change in self.changes.iter().map(|own| escaped(own)) {
            let _ = writeln!(
                page,
                r#"<p class="warning">The cases were changed by --set {change}</p>"#
            );
        }
        page += "<p>A result passes if it differs from the expected value by no more than the tolerance.</p>\n";
        page += "<table>\n<tr><th>Case and source<th>Quantity<th>Measured<th>Expected<th>Tolerance<th>Result\n";
        page.extend(STUDIES.iter().map(|study| self.rows(study)));
        page + "</table>\n</html>\n"
    }

    fn rows(&self, study: &Study) -> String {
        let verdict = |text: &str| match text {
            "FAIL" => r#"<td class="error">FAIL"#.to_owned(),
            _ => format!("<td>{text}"),
        };
        let result = |own: &Comparison| {
            let [computed, reference, tolerance, text] = own.cells();
            let quantity = escaped(own.quantity);
            format!("<td>{quantity}<td>{computed}<td>{reference}<td>{tolerance}{}", verdict(&text))
        };
        let remark = |remark: &str, text| {
            vec![format!(r#"<td colspan="4">{}{}"#, escaped(remark), verdict(text))]
        };
        let rows = match self.findings.iter().find(|own| own.0 == study.name).map(|own| &own.1) {
            Some(Ok(results)) => results.iter().map(result).collect(),
            Some(Err(cause)) => remark(cause, "FAIL"),
            None => {
                remark(if study.is_large { "It needs a GPU, and --large." } else { "" }, "not run")
            }
        };
        let [name, description, source] =
            [study.name, study.description, study.source].map(escaped);
        format!(
            "<tbody><tr><td rowspan=\"{}\"><b>{name}</b>: {description}<br><span class=\"aside\">{source}</span>{}</tbody>\n",
            rows.len(),
            rows.join("<tr>")
        )
    }
}
