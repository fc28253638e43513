//! A thread pool whose workers take jobs from one queue. Results are returned in the order of
//! submission.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::device::lock;
use crate::error::{Error, Result};

/// The most results that may wait behind that of a slow worker before the fast workers get no more
/// jobs.
const MAX_HELD_RESULTS: usize = 64;

/// How often a thread that is kept waiting reports to its caller.
pub(crate) const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// A job for a worker with state `S`. Another worker may retry it, so it must have no effect if it
/// fails.
pub(crate) type Job<S, T> = Box<dyn Fn(&mut S) -> Result<T> + Send>;

/// A worker that has failed. Its job was passed to another worker.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The index of the worker.
    pub worker: usize,
    /// The error that stopped it.
    pub error: Error,
}

/// The state that the workers and their owner share.
struct JobQueue<S, T> {
    waiting: VecDeque<(u64, Job<S, T>)>,
    finished: BTreeMap<u64, Result<T>>,
    failures: Vec<Failure>,
    /// The error that stopped the last remaining worker.
    last_error: Option<String>,
    alive: usize,
    stopping: bool,
}

type Shared<S, T> = (Mutex<JobQueue<S, T>>, Condvar);

/// A pool with one thread for each state `S`.
pub(crate) struct Workers<S, T> {
    shared: Arc<Shared<S, T>>,
    threads: Vec<JoinHandle<()>>,
    submitted: u64,
    received: u64,
}

impl<S: Send + 'static, T: Send + 'static> Workers<S, T> {
    pub fn spawn(states: Vec<S>) -> Self {
        let queue = JobQueue {
            waiting: VecDeque::new(),
            finished: BTreeMap::new(),
            failures: Vec::new(),
            last_error: None,
            alive: states.len(),
            stopping: false,
        };
        let shared = Arc::new((Mutex::new(queue), Condvar::new()));
        let start = |(worker, state)| {
            let shared = shared.clone();
            thread::spawn(move || work(worker, state, &shared))
        };
        let threads = states.into_iter().enumerate().map(start).collect();
        Self { shared, threads, submitted: 0, received: 0 }
    }

    pub fn submit(&mut self, job: Job<S, T>) {
        lock(&self.shared.0).waiting.push_back((self.submitted, job));
        self.shared.1.notify_all();
        self.submitted += 1;
    }

    /// Waits for the next result, or returns `None` if no job is left. Meanwhile it calls `more` to
    /// keep the workers supplied with jobs, and now and then `watch`, whose error ends the wait.
    pub fn receive(
        &mut self,
        mut more: impl FnMut() -> Result<Option<Job<S, T>>>,
        mut watch: impl FnMut() -> Result<()>,
    ) -> Result<Option<T>> {
        let (shared, mut has_more) = (self.shared.clone(), true);
        let (mut queue, mut watched) = (lock(&shared.0), Instant::now());
        loop {
            let is_ready = queue.finished.contains_key(&self.received);
            let max_held = if is_ready { 2 } else { MAX_HELD_RESULTS };
            if has_more
                && queue.waiting.len() < queue.alive.max(1)
                && queue.finished.len() < max_held
            {
                drop(queue);
                has_more = more()?.map(|job| self.submit(job)).is_some();
                queue = lock(&shared.0);
            } else if self.received == self.submitted {
                return Ok(None);
            } else if is_ready || queue.alive == 0 {
                let cause = queue.last_error.clone().unwrap_or_default();
                let result = queue.finished.remove(&self.received);
                self.received += 1;
                return result
                    .unwrap_or(Err(Error::Device(format!("no worker is left: {cause}"))))
                    .map(Some);
            } else if let Some(left) = WATCH_INTERVAL.checked_sub(watched.elapsed()) {
                queue =
                    shared.1.wait_timeout(queue, left).unwrap_or_else(PoisonError::into_inner).0;
            } else {
                drop(queue);
                watch()?;
                (queue, watched) = (lock(&shared.0), Instant::now());
            }
        }
    }

    /// The failures since the last call.
    pub fn failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut lock(&self.shared.0).failures)
    }
}

impl<S, T> Drop for Workers<S, T> {
    /// Waits only for the jobs that are already running.
    fn drop(&mut self) {
        lock(&self.shared.0).stopping = true;
        self.shared.1.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

fn work<S, T>(worker: usize, mut state: S, shared: &Shared<S, T>) {
    let mut queue = lock(&shared.0);
    while !queue.stopping {
        let Some((number, job)) = queue.waiting.pop_front() else {
            queue = shared.1.wait(queue).unwrap_or_else(PoisonError::into_inner);
            continue;
        };
        drop(queue);
        shared.1.notify_all();
        let outcome = catch_unwind(AssertUnwindSafe(|| job(&mut state)));
        queue = lock(&shared.0);
        shared.1.notify_all();
        match outcome.unwrap_or_else(|_| Err(Error::Device("the worker's job panicked".to_owned())))
        {
            // Bad input would fail on any worker, so the job is not retried.
            outcome @ (Ok(_) | Err(Error::Input(_))) => {
                drop(queue.finished.insert(number, outcome))
            }
            Err(error) if queue.alive == 1 => {
                (queue.alive, queue.last_error) = (0, Some(error.to_string()));
                queue.finished.insert(number, Err(error));
                return;
            }
            Err(error) => {
                queue.alive -= 1;
                queue.waiting.push_front((number, job));
                queue.failures.push(Failure { worker, error });
                return;
            }
        }
    }
}
