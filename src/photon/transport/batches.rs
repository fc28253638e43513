//! The batches of a run in order, from one device or from many workers.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use super::batch::Batch;
use super::planner::{BatchPlanner, BatchRange};
use super::position::{Pause, Position};
use super::progress::{TraceProgress, TraceWatch};
use super::run::Transport;
use super::worker::BatchWorker;
use crate::cluster::{Failure, Job, Workers};
use crate::device::lock;
use crate::error::{Error, Result};
use crate::photon::detector::Readout;
use crate::photon::geometry::Scene;
use crate::photon::scoring::{DeviceHits, Tally};
use crate::schedule::Stop;

/// The batches of a [`Transport`]. Devices work a little ahead of the batch that is asked for, so a
/// [`Fluence`](crate::photon::Fluence) matches the batches only at the end.
pub struct Batches {
    planner: BatchPlanner,
    executor: Executor,
    readout: Option<Readout>,
    /// The batch that was traced while the last batch's hits were being copied.
    ahead: Option<Result<Option<Traced>>>,
    has_begun: bool,
    has_ended: bool,
}

/// A batch, and its hits if they are still on the device.
type Traced = (Batch, Option<DeviceHits>);

enum Executor {
    One(Box<BatchWorker>),
    Many(WorkerGroup),
}

/// Several workers. They keep no state between batches, so one that fails loses nothing. Their hits
/// are digitised on the first device.
struct WorkerGroup {
    workers: Workers<BatchWorker, Batch>,
    /// The batches that have been planned but not received, each with its rank.
    planned: VecDeque<(BatchRange, usize)>,
    count: usize,
    /// The accumulators' sums over this rank's batches.
    sums: Arc<Mutex<Vec<u64>>>,
    /// For each of this rank's batches in `planned`, the photons that are done.
    done: VecDeque<Arc<AtomicU64>>,
    stop: Arc<Stop>,
}

impl Drop for WorkerGroup {
    /// The workers are joined next, and a batch may take any time.
    fn drop(&mut self) {
        self.stop.raise();
    }
}

impl Batches {
    fn new(transport: Transport) -> Result<Self> {
        let planner = BatchPlanner::new(transport)?;
        let (transport, size) = (&planner.transport, planner.size);
        let executor = if transport.worker_count() == 1 {
            let worker = match planner.is_small() {
                true => BatchWorker::for_small_run(transport.clone(), size),
                false => BatchWorker::new(transport.clone(), size),
            };
            Executor::One(Box::new(worker?.with_narrow_sums()?))
        } else {
            let worker = |scene| {
                let hits = transport.hits || transport.daq.is_some();
                BatchWorker::new(transport.for_worker(scene)?.hits(hits), size)
            };
            let workers: Vec<_> = transport.scenes().iter().map(worker).collect::<Result<_>>()?;
            let workers = workers.into_iter().map(BatchWorker::with_narrow_sums);
            let workers = Workers::spawn(workers.collect::<Result<_>>()?);
            Executor::Many(WorkerGroup {
                workers,
                planned: VecDeque::new(),
                count: 0,
                sums: Arc::default(),
                done: VecDeque::new(),
                stop: Arc::default(),
            })
        };
        let mut batches = Self {
            planner,
            executor,
            readout: None,
            ahead: None,
            has_begun: false,
            has_ended: false,
        };
        let first =
            batches.planner.first_block().map(|events| batches.planner.transport.readout(events));
        batches.readout = first.transpose()?.flatten();
        Ok(batches)
    }

    /// Lets them go on, once they have all been taken, and end again at this pause. There the
    /// accumulators match the batches.
    pub(crate) fn run_to(&mut self, pause: Pause) {
        self.planner.run_to(pause);
        self.has_ended = false;
    }

    /// Where they have paused.
    pub(crate) fn paused_at(&self) -> Position {
        self.planner.position()
    }

    /// The readout of an event within which they have paused.
    pub(crate) fn unfinished_readout(&self) -> Option<&Readout> {
        self.readout.as_ref().filter(|_| self.paused_at().photon > 0)
    }

    /// Like `next`, with a watch that need not outlive the call in place of the transport's.
    pub(crate) fn next_watched(&mut self, watch: TraceWatch<'_>) -> Option<Result<Batch>> {
        let next = (!self.has_ended).then(|| self.finish_next(watch).transpose()).flatten();
        self.has_ended = !matches!(next, Some(Ok(_)));
        next
    }

    fn finish_next(&mut self, watch: TraceWatch<'_>) -> Result<Option<Batch>> {
        let traced = self.ahead.take().unwrap_or_else(|| self.trace_next(watch))?;
        let Some((batch, Some(gathered))) = traced else { return Ok(traced.map(|own| own.0)) };
        if gathered.stream.is_default() {
            return Ok(Some(Batch { hits: gathered.fetch()?, ..batch }));
        }
        let hits = thread::scope(|scope| {
            let fetching = scope.spawn(|| gathered.fetch());
            self.ahead = Some(self.trace_next(watch));
            fetching.join()
        });
        let stopped = |_| Error::Device("the thread that fetches hits has stopped".to_owned());
        Ok(Some(Batch { hits: hits.map_err(stopped)??, ..batch }))
    }

    fn trace_next(&mut self, watch: TraceWatch<'_>) -> Result<Option<Traced>> {
        let (planner, earlier) = (&mut self.planner, &mut self.readout);
        if !std::mem::replace(&mut self.has_begun, true) {
            for scene in planner.transport.scenes() {
                scene.refresh().run(1).and_then(|()| scene.sync())?;
            }
        }
        let mut open = |transport: &Transport, range: &BatchRange| {
            earlier
                .take()
                .map_or_else(|| transport.readout(range.events.clone()), |own| Ok(Some(own)))
        };
        let (range, (mut batch, gathered), readout) = match &mut self.executor {
            Executor::One(worker) => {
                let Some((range, events)) = planner.next()? else { return Ok(None) };
                let readout = open(&planner.transport, &range)?;
                let (end, total) = (range.earlier + range.count as u64, range.total());
                let watch =
                    &mut |left| watch(TraceProgress { done: end.saturating_sub(left), total });
                let traced = worker.trace(&range, Some(&events), readout.as_ref(), watch)?;
                (range, traced, readout)
            }
            Executor::Many(group) => {
                let next = group.next(planner, watch).inspect_err(|_| group.stop.raise());
                let Some((range, mut batch)) = next? else { return Ok(None) };
                let readout = open(&planner.transport, &range)?;
                readout.iter().try_for_each(|readout| readout.add_hits(&batch.hits))?;
                if !planner.transport.hits {
                    (batch.hits, batch.paths) = Default::default();
                }
                (range, (batch, None), readout)
            }
        };
        batch.complete_events = range.completes.then_some(range.events.end);
        *(if range.completes { &mut batch.readout } else { &mut self.readout }) = readout;
        Ok(Some((batch, gathered)))
    }
}

impl WorkerGroup {
    /// Ranks other than the first send all their batches to the first, and return none.
    fn next(
        &mut self,
        planner: &mut BatchPlanner,
        watch: TraceWatch<'_>,
    ) -> Result<Option<(BatchRange, Batch)>> {
        let (Self { workers, planned, count, sums, done, stop }, ranks) =
            (self, planner.transport.ranks.clone());
        let accumulators = planner.transport.accumulators();
        let first_worker = ranks.rank() * planner.transport.scenes().len();
        let done = RefCell::new(done);
        let mut plan = |planned: &mut VecDeque<_>| {
            while let Some((range, events)) = planner.next()? {
                let rank = std::mem::replace(count, *count + 1) % ranks.count();
                planned.push_back((range.clone(), rank));
                if rank != ranks.rank() {
                    continue;
                }
                let (scene, sums) = (planner.transport.scene.clone(), sums.clone());
                let (stop, own_done) = (stop.clone(), Arc::<AtomicU64>::default());
                done.borrow_mut().push_back(own_done.clone());
                return Ok(Some::<Job<BatchWorker, Batch>>(Box::new(move |worker| {
                    let (known, own) =
                        (worker.transport.scene.is(&scene), worker.transport.accumulators());
                    own.reset().run(1)?;
                    let report = |left| {
                        own_done
                            .store((range.count as u64).saturating_sub(left), Ordering::Relaxed);
                        stop.check()
                    };
                    let (mut batch, gathered) =
                        worker.trace(&range, known.then_some(&events), None, &mut { report })?;
                    report(0)?;
                    batch.hits = gathered.map_or(Ok(batch.hits), |hits| hits.fetch())?;
                    own.add_to_host(&sums).map(|()| batch)
                })));
            }
            Ok(None)
        };
        loop {
            if planned.is_empty() {
                plan(planned)?.into_iter().for_each(|job| workers.submit(job));
            }
            let Some((range, rank)) = planned.pop_front() else {
                let sums = std::mem::take(&mut *lock(sums));
                return accumulators.merge_from_host(sums, &ranks).map(|()| None);
            };
            let tell = || {
                let since: u64 = done.borrow().iter().map(|own| own.load(Ordering::Relaxed)).sum();
                watch(TraceProgress { done: range.earlier + since, total: range.total() })
            };
            let batch = match rank {
                _ if rank == ranks.rank() => {
                    workers.receive(|| plan(planned), tell)?.map(|batch| {
                        done.borrow_mut().pop_front();
                        let number =
                            |own: Failure| Failure { worker: first_worker + own.worker, ..own };
                        Batch {
                            failures: workers.failures().into_iter().map(number).collect(),
                            ..batch
                        }
                    })
                }
                _ if ranks.leads() => Some(Batch::receive(&ranks, rank, range.done)?),
                _ => None,
            };
            match batch {
                Some(batch) if ranks.leads() => return Ok(Some((range, batch))),
                batch => batch.iter().try_for_each(|batch| batch.send(&ranks))?,
            }
        }
    }
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let watcher = self.planner.transport.watcher.clone();
        self.next_watched(&mut |progress| watcher.tell(progress))
    }
}

impl std::fmt::Debug for Batches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Batches(of {} photons)", self.planner.size)
    }
}

impl Transport {
    /// Allocates a batch for each worker. The iterator then traces them.
    pub fn batches(self) -> Result<Batches> {
        Scene::require_alike(&self.scenes())?;
        Batches::new(self)
    }

    /// Traces every photon and counts what became of them.
    pub fn tally(self) -> Result<Tally> {
        self.hits(false).batches()?.try_fold(Tally::default(), |mut tally, batch| {
            tally += batch?.tally;
            Ok(tally)
        })
    }
}
