//! One run of a case: checks everything, then does the work and writes the summary.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use serde_json::{Value as Json, json};

use super::flow::{self, Resumed};
use super::page::{self, Page};
use super::report::Report;
use super::results::{self, SUMMARY};
use super::{Abort, Case, Event, Summary, abort, light};
use crate::cluster::Cluster;
use crate::device::Limit;
use crate::error::{Error, Result, require};
use crate::output::{Earlier, Folder, Plan, Reservation};

/// Describes a run of a [`Case`] into a folder.
#[must_use = "a run does nothing until it is started"]
pub struct Run<'a> {
    case: &'a Case,
    cluster: Cluster,
    folder: PathBuf,
    overwrite: bool,
    resume: bool,
    report: Report<'a>,
}

/// A case that has been found sound, and lies on the devices.
struct Ready<'a> {
    flow: Option<flow::Prepared<'a>>,
    light: Option<light::Prepared<'a>>,
    _budgets: Vec<Limit>,
}

impl<'a> Run<'a> {
    /// A silent run on a device or a [`Cluster`], which refuses a folder with results in it. Of
    /// several ranks, the first writes the summary and is the only one to know what the light did.
    pub fn new(case: &'a Case, on: impl Into<Cluster>, folder: impl AsRef<Path>) -> Self {
        let (cluster, folder) = (on.into(), folder.as_ref().to_owned());
        Self { case, cluster, folder, overwrite: false, resume: false, report: Report::silent() }
    }

    /// Whether to replace the results of an earlier run. Other files in the folder stay, and so do
    /// the case's inputs: a run that would replace one is refused.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Whether to go on from the checkpoint in the folder, which must be of the same case.
    pub fn resume(self, resume: bool) -> Self {
        Self { resume, ..self }
    }

    /// Once this flag is raised, the run writes a checkpoint of its flow and ends with
    /// [`Error::Interrupted`].
    pub fn interrupt(mut self, flag: Arc<AtomicBool>) -> Self {
        self.report.interrupt = flag;
        self
    }

    /// For the binary; no part of the API.
    #[doc(hidden)]
    pub fn abort(mut self, abort: Abort) -> Self {
        self.report.abort = abort;
        self
    }

    /// Sets who hears of derived numbers, warnings and progress.
    pub fn observer(mut self, observer: impl FnMut(Event) + 'a) -> Self {
        self.report.observer = Box::new(observer);
        self
    }

    /// Sets the case up as a run does, and advances nothing. It draws the geometry into the folder's
    /// `geometry`, where each check replaces the last, and returns the pictures' paths.
    pub fn check(mut self) -> Result<Vec<PathBuf>> {
        require!(self.cluster.ranks().count() == 1, "a check runs on one rank");
        let (case, path) = (self.case, self.folder.join("geometry"));
        let plan = self.plan(results::of_check(case), Earlier::Replaced);
        // Each check replaces the last, so several need not keep each other out during their set-up.
        Reservation::new(&path, &plan)?;
        let ready = self.prepare(None, false)?;
        let folder = self.report.abort.begin(false, || Reservation::new(&path, &plan)?.open())?;
        let draw = || {
            ready.flow.map_or(Ok(()), |mut flow| flow.draw_cells(&case.title, &folder))?;
            drop(ready.light);
            if case.draws_bodies() {
                let photo = case.photograph(&self.cluster.devices()[0], None)?;
                photo.write(folder.draft(results::BODIES)?)?;
            }
            Ok(folder.names().iter().map(|name| path.join(name)).collect())
        };
        let pictures = draw();
        self.report.abort.forbid();
        pictures
    }

    /// Runs the flow and then the light. Nothing is written until both have been found sound.
    pub fn start(mut self) -> Result<Summary> {
        let (start, case, ranks) = (Instant::now(), self.case, &self.cluster.ranks().clone());
        require!(
            !(self.resume && self.overwrite),
            "a run either resumes or overwrites; choose one"
        );
        let names = results::of_run(case)?;
        let earlier = match (self.resume, self.overwrite) {
            (true, _) => Earlier::Continued {
                checkpoint: results::CHECKPOINT,
                series: results::series(&names),
            },
            (_, true) => Earlier::Replaced,
            _ => Earlier::Refused,
        };
        let plan = self.plan(names, earlier);
        let reservation = ranks.leads().then(|| Reservation::new(&self.folder, &plan));
        let reservation = ranks.agree(reservation.transpose())?;
        let resumed = self.resume.then(|| Resumed::open(case, &self.folder, ranks)).transpose()?;
        let Ready { flow, light, _budgets } = self.prepare(resumed, true)?;
        if ranks.any(self.report.interrupted())? {
            return Err(abort::before_the_start());
        }
        let is_new_flow = flow.is_some() && !self.resume;
        let folder = self.report.abort.begin(is_new_flow, || self.open_folder(reservation));
        let (folder, mut summary, mut report) = (ranks.agree(folder)?, self.heading(), self.report);
        let (setup, mut is_in_step) = (std::mem::take(&mut report.facts), true);
        let work = || {
            if let Some(flow) = flow {
                let film = |step| {
                    light.iter().try_for_each(|light| light.shoot(Some(step), &folder).map(drop))
                };
                let visit = case.light.as_ref().and_then(|light| Some((light.every?, &film as _)));
                summary["flow"] =
                    flow.run(case, visit, &folder, &mut report).inspect_err(|error| {
                        is_in_step =
                            matches!(error, Error::Diverged { .. } | Error::Interrupted(_));
                    })?;
                report.abort.forbid();
            }
            if let Some(light) = light {
                summary["light"] = light
                    .run(&case.title, &folder, &mut report)
                    .inspect_err(|_| is_in_step = false)?;
            }
            Ok(())
        };
        let outcome: Result<()> = { work }();
        report.abort.forbid();
        if let Err(error) = &outcome {
            summary["status"] = match error {
                Error::Diverged { .. } => "diverged",
                Error::Interrupted(_) => "interrupted",
                _ => "failed",
            }
            .into();
            summary["error"] = error.to_string().into();
        }
        summary["seconds"] = start.elapsed().as_secs_f64().into();
        summary["warnings"] = report.warnings.into();
        summary["case"] = case.resolved.clone();
        let write = || {
            folder.write(SUMMARY, format!("{summary:#}\n").as_bytes())?;
            Page { title: &case.title, summary: &summary, setup: &setup, results: &report.facts }
                .write(&folder)
        };
        let written = if ranks.leads() { write() } else { Ok(()) };
        // After an error of its own, a rank cannot know where the others are.
        let written = if is_in_step { ranks.agree(written) } else { written };
        outcome.and(written).map(|()| Summary(summary))
    }

    fn prepare(&mut self, resumed: Option<Resumed>, will_run: bool) -> Result<Ready<'a>> {
        let (case, cluster, report) = (self.case, &self.cluster, &mut self.report);
        let limit = |bytes| cluster.distinct().map(move |own| own.limit_memory_for_now(bytes));
        let _budgets = case.memory.into_iter().flat_map(limit).collect();
        report.fact("case", &case.title);
        cluster.devices().iter().for_each(|device| report.fact("device", device.info()));
        cluster.devices()[0].cache_fault().iter().for_each(|fault| report.fact("cache", fault));
        if let count @ 2.. = cluster.ranks().count() {
            report
                .fact("ranks", format_args!("{count}; the device and the memory are the first's"));
        }
        case.remarks.iter().for_each(|(label, remark)| report.fact(label, remark));
        case.warnings.iter().for_each(|warning| report.warn(warning));
        let is_seen = case.light.as_ref().is_some_and(|light| !light.flow_fields.is_empty());
        let needs_light = will_run && resumed.is_none();
        let on = (cluster, &case.shares[..]);
        let flow = case.flow.as_ref().map(|flow| {
            flow.prepare(on, resumed, is_seen, report)
                .map_err(|error| flow.explain_memory(error, on, is_seen))
        });
        let mut flow = flow.transpose()?;
        let host = flow.as_mut().map(|flow| flow.host(needs_light));
        let light =
            case.light.as_ref().map(|light| light.prepare(cluster, host, report)).transpose()?;
        cluster.distinct().for_each(|device| report.fact("memory", device.memory_in_use()));
        Ok(Ready { flow, light, _budgets })
    }

    fn plan(&self, names: Vec<String>, earlier: Earlier) -> Plan<'a> {
        let is_shared = self.cluster.ranks().count() > 1;
        Plan { names, inputs: &self.case.inputs, earlier, is_shared }
    }

    /// Only the first rank has a reservation.
    fn open_folder(&self, reservation: Option<Reservation<'_>>) -> Result<Folder> {
        let folder = reservation.map_or(Ok(Folder::visit(&self.folder)), Reservation::open)?;
        // Those of a run that is resumed would tell of an end that has not come.
        [SUMMARY, page::FILE].iter().try_for_each(|name| folder.remove(name))?;
        Ok(folder)
    }

    /// What the summary starts with.
    fn heading(&self) -> Json {
        let devices = self.cluster.devices();
        let info = devices[0].info();
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "status": "done",
            "device": { "index": info.index, "name": info.name, "platform": info.platform, "driver": info.driver },
            "memory": devices[0].memory_in_use().entries().collect::<Json>(),
            "devices": devices.iter().map(|device| device.info().index).collect::<Json>(),
            "ranks": self.cluster.ranks().count(),
            "seed": self.case.light.as_ref().map(|light| light.seed),
        })
    }
}

impl fmt::Debug for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Run({:?} into {})", self.case.title, self.folder.display())
    }
}
