//! Advances a flow to its stop.

use std::time::Instant;

use serde_json::Value as Json;

use super::Flow;
use super::checkpoint::Notes;
use super::pace::{BETWEEN_LOOKS, Pace};
use super::recorder::Recorder;
use super::setup::Tasks;
use super::stop::Watch;
use super::summary::Ending;
use crate::case::Case;
use crate::case::report::{Progress, Report};
use crate::error::{Error, Result};
use crate::lattice::{Lattice, Probe, Storage, Tracers};
use crate::output::Folder;
use crate::text::figure;

/// A flow that is checked and allocated, and has not been advanced.
pub(in crate::case) struct Prepared<'a> {
    pub(super) flow: &'a Flow,
    pub(super) lattice: Lattice,
    pub(super) storage: Storage,
    pub(super) tasks: Tasks,
    /// The mean distance between no-slip walls, in cells.
    pub(super) gap: f64,
    pub(super) probes: Vec<Probe>,
    pub(super) tracers: Option<Tracers>,
    pub(super) resumed: Option<Notes>,
}

/// An interval in steps, and what to do at each of its multiples.
pub(in crate::case) type Visit<'a> = (u64, &'a dyn Fn(u64) -> Result<()>);

impl Prepared<'_> {
    /// Returns the `flow` part of the summary.
    pub fn run(
        mut self,
        case: &Case,
        visit: Option<Visit<'_>>,
        folder: &Folder,
        report: &mut Report<'_>,
    ) -> Result<Json> {
        self.advance(case, visit, folder, report).map_err(|error| self.flow.explain(error))
    }

    fn advance(
        &mut self,
        case: &Case,
        visit: Option<Visit<'_>>,
        folder: &Folder,
        report: &mut Report<'_>,
    ) -> Result<Json> {
        let (flow, first_step) = (self.flow, self.lattice.steps());
        let resumed_from = self.resumed.as_ref().map(|_| first_step);
        let mut notes = Notes::new(case, flow)?;
        if let Some(earlier) = self.resumed.take() {
            (notes.series, notes.written) = (earlier.series, earlier.written);
            notes.acoustics = earlier.acoustics;
            notes.watch = earlier.watch.filter(|_| flow.stop.steady.is_some());
        }
        if flow.stop.steady.is_some() && notes.watch.is_none() {
            notes.watch = Some(Watch::new(flow, &mut self.lattice)?);
        }
        let mut recorder = Recorder::new(flow, &case.title, folder, notes)?;
        let (mut pace, mut told) = (Pace::new(&self.lattice), Instant::now());

        let stopped_by = loop {
            let (step, lattice) = (self.lattice.steps(), &mut self.lattice);
            let steady =
                recorder.notes.watch.as_mut().map(|watch| watch.finds_steady(flow, lattice));
            let limit = flow.stop.limit.filter(|limit| step >= limit.0).map(|limit| limit.1);
            let stopped_by = if steady.transpose()? == Some(true) { Some("steady") } else { limit };
            if lattice.cluster().ranks().any(report.interrupted())? && stopped_by.is_none() {
                let path = recorder.checkpoint(lattice)?;
                return Err(Error::Interrupted(format!(
                    " at step {step}; --resume goes on from {}",
                    path.display()
                )));
            }
            let periodic = |every: u64| step > first_step && step.is_multiple_of(every);
            let wanted = flow.checkpoints.or(resumed_from.map(|_| None));
            if wanted.is_some_and(|every| stopped_by.is_some() || every.is_some_and(periodic)) {
                recorder.checkpoint(lattice)?;
            }
            recorder.record(self, stopped_by.is_some())?;
            let visit_now = visit.filter(|visit| step.is_multiple_of(visit.0));
            if visit_now.is_some() || stopped_by.is_some() {
                self.lattice.gather_fields().run()?;
            }
            visit_now.iter().try_for_each(|visit| visit.1(step))?;
            if let Some(reason) = stopped_by {
                break reason;
            }

            let watch = recorder.notes.watch.as_ref();
            let stops = flow.stop.last_step().into_iter().chain(watch.map(Watch::next_look));
            let visits = visit.map(|visit| (step / visit.0 + 1).saturating_mul(visit.0));
            let stops = stops.chain(visits);
            pace.advance(
                &mut self.lattice,
                stops.fold(recorder.next_after(step), u64::min) - step,
            )?;
            let (done, total) = (self.lattice.steps(), flow.stop.last_step());
            if told.elapsed() >= BETWEEN_LOOKS / 2 || Some(done) == total {
                let change = watch
                    .and_then(|watch| watch.change)
                    .map_or(String::new(), |c| format!(", change {c:.1e}"));
                report.progress(Progress::new(
                    "flow",
                    done,
                    total,
                    format!("{} MLUP/s{change}", figure(pace.mlups())),
                ));
                told = Instant::now();
            }
        };
        self.lattice
            .cluster()
            .ranks()
            .agree(recorder.finish(flow.grid.time(self.lattice.steps())))?;
        let mut summary = self.summarize(
            &recorder,
            Ending { stopped_by, resumed_from, mlups: pace.mlups() },
            report,
        )?;
        if let Some((dosimetry, tracers)) = flow.dosimetry.as_ref().zip(self.tracers.as_ref()) {
            summary["tracers"] =
                dosimetry.finish(tracers, &flow.grid, &case.title, folder, report)?;
        }
        Ok(summary)
    }
}
