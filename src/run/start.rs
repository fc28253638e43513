//! One run of a case: checks everything, then does the work and writes the summary.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::abort::{self, Abort};
use super::flow::{self, CHECKPOINT};
use super::light_checkpoint::{self, ResumedLight};
use super::report;
use super::sink::FolderSink;
use super::{light, pictures, render};
use crate::case::Case;
use crate::cluster::Cluster;
use crate::error::{Error, Result, require};
use crate::output::{ExistingResults, Folder, Plan, Reservation};
use crate::setup::Setup;
use crate::simulation::{Event, OutputState, Resumed, ResumedTrace, Simulation, Sink, Summary};

const SUMMARY: &str = "summary.json";
const BODIES: &str = "bodies.png";

/// Describes a run of a [`Case`] into a folder.
#[must_use = "a run does nothing until it is started"]
pub struct Run<'a> {
    case: &'a Case,
    cluster: Cluster,
    folder: PathBuf,
    overwrite: bool,
    resume: bool,
    allows_kernels: bool,
    sink: FolderSink<'a>,
}

impl<'a> Run<'a> {
    /// A silent run on a device or a [`Cluster`], which refuses a folder with results in it. Of
    /// several ranks, the first writes the summary and is the only one to know what the light did.
    pub fn new(case: &'a Case, on: impl Into<Cluster>, folder: impl AsRef<Path>) -> Self {
        Self {
            case,
            cluster: on.into(),
            folder: folder.as_ref().to_owned(),
            overwrite: false,
            resume: false,
            allows_kernels: false,
            sink: FolderSink::silent(),
        }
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

    /// Vouches for the OpenCL code that the case names in `[flow.kernel.*]`. Without this a run
    /// executes that code all the same, as release 0.1 did, and warns of it.
    ///
    /// # Safety
    ///
    /// See [`SimulationBuilder::allow_kernels`](crate::simulation::SimulationBuilder::allow_kernels).
    pub unsafe fn allow_kernels(self) -> Self {
        Self { allows_kernels: true, ..self }
    }

    /// Once this flag is raised, the run writes a checkpoint and ends with
    /// [`Error::Interrupted`].
    pub fn interrupt(mut self, flag: Arc<AtomicBool>) -> Self {
        self.sink.interrupt = flag;
        self
    }

    /// This serves the binary and is not part of the API.
    #[doc(hidden)]
    pub fn abort(mut self, abort: Abort) -> Self {
        self.sink.abort = abort;
        self
    }

    /// Sets the callback that receives derived numbers, warnings and progress.
    pub fn observer(mut self, observer: impl FnMut(Event) + 'a) -> Self {
        self.sink.observer = Box::new(observer);
        self
    }

    /// Sets the case up as a run does, and advances nothing. It draws the geometry into the folder's
    /// `geometry`, where each check replaces the last, and returns the pictures' paths.
    pub fn check(self) -> Result<Vec<PathBuf>> {
        require!(self.cluster.ranks().count() == 1, "a check runs on one rank");
        let (setup, path) = (&**self.case.setup(), self.folder.join("geometry"));
        let (abort, device) = (self.sink.abort.clone(), self.cluster.devices()[0].clone());
        let draws_bodies = !setup.view.bodies.is_empty() && !setup.is_planar;
        let cells = setup.flow.iter().flat_map(|flow| pictures::cell_planes(flow));
        let names = cells.map(|own| own.0).chain(draws_bodies.then(|| BODIES.to_owned()));
        let plan = self.plan(names.collect(), ExistingResults::Replaced);
        // Each check replaces the last, so several need not keep each other out during their set-up.
        Reservation::new(&path, &plan)?;
        let mut simulation = self.set_up(None, false)?;
        let folder = abort.begin(false, || Reservation::new(&path, &plan)?.open())?;
        let draw = || {
            if let Some(flow) = &setup.flow {
                pictures::draw_cells(&mut simulation, flow, &setup.title, &folder)?;
            }
            drop(simulation);
            if draws_bodies {
                render::draw(setup, &device, None)?.write(folder.create(BODIES)?)?;
            }
            Ok(folder.names().iter().map(|name| path.join(name)).collect())
        };
        let pictures = draw();
        abort.disable();
        pictures
    }

    /// Runs the flow and then the light. Nothing is written until both have passed their checks.
    pub fn start(self) -> Result<Summary> {
        let (setup, ranks) = (&**self.case.setup(), &self.cluster.ranks().clone());
        let (path, abort) = (self.folder.clone(), self.sink.abort.clone());
        require!(
            !(self.resume && self.overwrite),
            "a run either resumes or overwrites; choose one"
        );
        let (resumes, resumes_flow) = self.resumes();
        let saved = path.join(light_checkpoint::CHECKPOINT);
        let unfit = resumes_flow.then(|| ResumedTrace::change_of_flow(self.case, &saved)).flatten();
        let goes_on = resumes && unfit.is_none() && (setup.flow.is_none() || saved.exists());
        let light = setup.light.as_ref().filter(|_| goes_on);
        let light = light.map(|own| ResumedLight::open(self.case, own, &path)).transpose();
        let verified = light.iter().flatten().flat_map(ResumedLight::verified).collect();
        let plan = self.plan(file_names(setup)?, self.earlier(resumes, verified));
        let reservation = ranks.leads().then(|| Reservation::new(&path, &plan));
        let reservation = ranks.agree(reservation.transpose())?;
        let light = ranks.agree(light)?;
        let mut resumed = resumes_flow.then(|| self.open_checkpoint()).transpose()?;
        let output = resumed.as_mut().map(|resumed| std::mem::take(&mut resumed.output));
        let mut simulation = self.set_up(resumed, true)?;
        unfit
            .iter()
            .for_each(|own| simulation.warn(format_args!("the light starts anew, since {own}")));
        if ranks.any(simulation.sink().is_interrupted())? {
            return Err(abort::before_the_start());
        }
        let is_new_flow = setup.flow.is_some() && !resumes;
        let folder = ranks.agree(abort.begin(is_new_flow, || open_folder(reservation, &path)))?;
        let set_up_facts = std::mem::take(&mut simulation.sink_mut().facts);

        let (outcome, is_in_step) = work(&mut simulation, setup, (output, light), &folder);
        abort.disable();
        let summary =
            outcome.as_ref().map_or_else(|error| simulation.summary_after(error), Summary::clone);
        let write = || {
            folder.write(SUMMARY, format!("{summary}\n").as_bytes())?;
            let (results, pictures) = (&simulation.sink().facts, report::pictures(&folder));
            let page = summary.report(&setup.title, &set_up_facts, results, &pictures);
            folder.write(report::FILE, page.as_bytes())
        };
        let written = if ranks.leads() { write() } else { Ok(()) };
        // After an error of its own, a rank cannot know where the others are.
        let written = if is_in_step { ranks.agree(written) } else { written };
        outcome.and_then(|summary| written.map(|()| summary))
    }

    fn set_up(
        self,
        resumed: Option<Resumed>,
        will_run: bool,
    ) -> Result<Simulation<FolderSink<'a>>> {
        // SAFETY: the caller has vouched for the kernels, or relies on 0.1's promise to run them.
        let mut builder = unsafe { Simulation::builder(self.case).sink(self.sink).allow_kernels() };
        if let Some(resumed) = resumed {
            builder = builder.resume_from(resumed);
        }
        if !will_run {
            builder = builder.only_to_check();
        }
        let mut simulation = builder.build(self.cluster)?;
        let kernels = self.case.setup().flow.iter().flat_map(|flow| &flow.kernels);
        for kernel in kernels.filter(|_| will_run && !self.allows_kernels) {
            simulation.warn(format_args!(
                "{}: a case's own kernel runs unchecked; if you trust it, call `Run::allow_kernels`",
                kernel.location
            ));
        }
        Ok(simulation)
    }

    /// Whether the run goes on from anything in its folder, and whether its flow does.
    fn resumes(&self) -> (bool, bool) {
        let (setup, has) = (self.case.setup(), |name| self.folder.join(name).exists());
        let has_light = setup.light.is_some() && has(light_checkpoint::CHECKPOINT);
        if setup.flow.is_some() {
            // If only its light has a checkpoint, the flow is computed again.
            return (self.resume, self.resume && (has(CHECKPOINT) || !has_light));
        }
        // A run that was killed in its set-up has left nothing, and starts from its first photon.
        let is_unbegun = setup.light.iter().any(|own| own.checkpoints.is_some()) && !has(SUMMARY);
        (self.resume && (has_light || !is_unbegun), false)
    }

    fn earlier(&self, resumes: bool, mut verified: Vec<&'static str>) -> ExistingResults {
        if resumes {
            let flow = self.case.setup().flow.as_deref();
            let series = flow.map_or(Vec::new(), flow::series_file_names);
            verified.extend(flow.map(|_| CHECKPOINT));
            return ExistingResults::Continued { verified, series };
        }
        if self.overwrite { ExistingResults::Replaced } else { ExistingResults::Refused }
    }

    fn plan(&self, names: Vec<String>, earlier: ExistingResults) -> Plan<'a> {
        let has_several_ranks = self.cluster.ranks().count() > 1;
        Plan { names, inputs: &self.case.setup().inputs, earlier, has_several_ranks }
    }

    fn open_checkpoint(&self) -> Result<Resumed> {
        let (setup, path) = (self.case.setup(), self.folder.join(CHECKPOINT));
        let ranks = self.cluster.ranks();
        let mut resumed = Resumed::open(setup, &path, ranks)?;
        let last = setup.flow.as_ref().and_then(|flow| flow.stop.last_step()).unwrap_or(u64::MAX);
        require!(
            last >= resumed.steps(),
            "{} is at step {}, past `flow.stop` at step {last}; stop later",
            path.display(),
            resumed.steps()
        );
        ranks.agree(if ranks.leads() { resumed.find_series_in(&self.folder) } else { Ok(()) })?;
        Ok(resumed)
    }
}

/// The files that a run may write, so that one in their way is found before any work.
fn file_names(setup: &Setup) -> Result<Vec<String>> {
    let flow = setup.flow.as_deref().map_or(Ok(Vec::new()), flow::file_names)?;
    let light = setup.light.as_deref().map_or(Ok(Vec::new()), light::file_names)?;
    Ok([vec![SUMMARY.to_owned(), report::FILE.to_owned()], flow, light].concat())
}

/// Only the first rank has a reservation.
fn open_folder(reservation: Option<Reservation<'_>>, path: &Path) -> Result<Folder> {
    let folder = reservation.map_or(Ok(Folder::of_other_rank(path)), Reservation::open)?;
    // The summary and the report of a resumed run are out of date, so they are removed.
    [SUMMARY, report::FILE].iter().try_for_each(|name| folder.remove(name))?;
    Ok(folder)
}

/// Also returns whether all ranks had the same outcome. `resumed` is the state of the files in a
/// checkpoint.
fn work(
    simulation: &mut Simulation<FolderSink<'_>>,
    setup: &Setup,
    (resumed, trace): (Option<OutputState>, Option<ResumedLight>),
    folder: &Folder,
) -> (Result<Summary>, bool) {
    if let Some(flow) = &setup.flow {
        if let Err(error) = flow::run(simulation, setup, flow, resumed, folder) {
            let is_in_step = matches!(error, Error::Diverged { .. } | Error::Interrupted(_));
            return (Err(error), is_in_step);
        }
        simulation.sink().abort.disable();
    }
    let light =
        setup.light.as_ref().map(|own| light::run(simulation, own, trace, &setup.title, folder));
    let outcome = light.transpose().and_then(|_| simulation.summary());
    let is_in_step = outcome.is_ok();
    (outcome, is_in_step)
}

impl fmt::Debug for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Run({:?} into {})", self.case.title(), self.folder.display())
    }
}
