//! One run of a case: checks everything, then does the work and writes the summary.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use serde_json::{Value as Json, json};

use super::flow::Resumed;
use super::report::Report;
use super::{Case, Event};
use crate::cluster::Cluster;
use crate::error::{Error, Result, require};
use crate::output::Folder;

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

impl<'a> Run<'a> {
    /// A silent run on a device or a [`Cluster`], which refuses a folder with results in it. Of
    /// several ranks, the first writes the summary and is the only one to know what the light did.
    pub fn new(case: &'a Case, on: impl Into<Cluster>, folder: impl AsRef<Path>) -> Self {
        let report =
            Report { observer: Box::new(drop), warnings: Vec::new(), interrupt: Arc::default() };
        Self {
            case,
            cluster: on.into(),
            folder: folder.as_ref().to_owned(),
            overwrite: false,
            resume: false,
            report,
        }
    }

    /// Whether to replace the results of an earlier run. Other files in the folder stay.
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

    /// Sets who hears of derived numbers, warnings and progress.
    pub fn observer(mut self, observer: impl FnMut(Event) + 'a) -> Self {
        self.report.observer = Box::new(observer);
        self
    }

    /// Runs the flow and then the light. Nothing is written until both have been found sound.
    pub fn start(self) -> Result<Summary> {
        let Self { case, cluster, folder, overwrite, resume, mut report } = self;
        let (start, ranks) = (Instant::now(), cluster.ranks());
        require!(!(resume && overwrite), "a run either resumes or overwrites; choose one");
        let resumed = resume.then(|| Resumed::open(case, &folder, ranks)).transpose()?;
        if !overwrite && !resume {
            Folder::require_unused(&folder)?;
        }
        let limit =
            |bytes| Vec::from_iter(cluster.distinct().map(|own| own.limit_memory_for_now(bytes)));
        let _budgets = case.memory.map(limit);
        report.fact("case", &case.title);
        cluster.devices().iter().for_each(|device| report.fact("device", device.info()));
        if ranks.count() > 1 {
            report.fact(
                "ranks",
                format_args!("{}; the device and the memory are the first's", ranks.count()),
            );
        }
        case.remarks.iter().for_each(|remark| report.fact("repaired", remark));
        let is_seen = case.light.as_ref().is_some_and(|light| !light.flow_fields.is_empty());
        let mut flow = case
            .flow
            .as_ref()
            .map(|flow| flow.prepare((&cluster, &case.shares), resumed, is_seen, &mut report))
            .transpose()?;
        let light = case
            .light
            .as_ref()
            .map(|light| {
                light.prepare(&cluster, flow.as_mut().map(|flow| flow.host()), &mut report)
            })
            .transpose()?;
        cluster.distinct().for_each(|device| report.fact("memory", device.memory_in_use()));

        if ranks.any(report.interrupted())? {
            return Err(Error::Interrupted(" before the start; nothing was written".to_owned()));
        }
        let open = || {
            let folder = Folder::open(&folder)?;
            if resume { folder.remove("summary.json") } else { folder.clear() }.map(|()| folder)
        };
        let folder =
            ranks.agree(if ranks.leads() { open() } else { Ok(Folder::visit(&folder)) })?;
        let (info, memory) = (cluster.devices()[0].info(), cluster.devices()[0].memory_in_use());
        let mut summary = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "status": "done",
            "device": { "index": info.index, "name": info.name, "platform": info.platform, "driver": info.driver },
            "memory": memory.entries().collect::<Json>(),
            "devices": cluster.devices().iter().map(|device| device.info().index).collect::<Json>(),
            "ranks": ranks.count(),
            "seed": case.light.as_ref().map(|light| light.seed),
        });
        let mut is_in_step = true;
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
            }
            if let Some(light) = light {
                summary["light"] = light
                    .run(&case.title, &folder, &mut report)
                    .inspect_err(|_| is_in_step = false)?;
            }
            Ok(())
        };
        let outcome: Result<()> = { work }();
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
        let summary = Summary(summary);
        let written =
            ranks.leads().then(|| folder.write("summary.json", format!("{summary}\n").as_bytes()));
        // After an error of its own, a rank cannot know where the others are.
        let written = written.unwrap_or(Ok(()));
        let written = if is_in_step { ranks.agree(written) } else { written };
        outcome.and(written).map(|()| summary)
    }
}

impl fmt::Debug for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Run({:?} into {})", self.case.title, self.folder.display())
    }
}

/// What `summary.json` holds. It prints as that file does.
#[derive(Clone, Debug)]
pub struct Summary(Json);

impl Summary {
    /// The number at a dotted key, such as `light.fate.detected` or `flow.mean_velocity.0`.
    pub fn number(&self, key: &str) -> Option<f64> {
        self.at(key)?.as_f64()
    }

    /// The text at a dotted key, such as `flow.stopped_by`.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.at(key)?.as_str()
    }

    /// The reasons to doubt the result.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.0["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str)
    }

    fn at(&self, key: &str) -> Option<&Json> {
        key.split('.').try_fold(&self.0, |value, part| {
            value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?))
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}
