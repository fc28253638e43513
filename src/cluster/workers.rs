//! Threads that take jobs from one queue, and whose results come back in the order of the jobs.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::device::lock;
use crate::error::{Error, Result};

/// So many results may wait behind that of a slow worker before the fast ones get no more jobs.
const MOST_HELD: usize = 64;

/// It may be run again by another worker, so it must leave nothing behind when it fails.
pub(crate) type Job<S, T> = Box<dyn Fn(&mut S) -> Result<T> + Send>;

/// A worker that has stopped. Its job went to another.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// Its place among the workers.
    pub worker: usize,
    /// What stopped it.
    pub error: Error,
}

struct Board<S, T> {
    waiting: VecDeque<(u64, Job<S, T>)>,
    finished: BTreeMap<u64, Result<T>>,
    failures: Vec<Failure>,
    /// Why the last worker has stopped.
    last_words: Option<String>,
    alive: usize,
    stopping: bool,
}

type Shared<S, T> = (Mutex<Board<S, T>>, Condvar);

/// A thread for each state `S`.
pub(crate) struct Workers<S, T> {
    shared: Arc<Shared<S, T>>,
    threads: Vec<JoinHandle<()>>,
    submitted: u64,
    received: u64,
}

impl<S: Send + 'static, T: Send + 'static> Workers<S, T> {
    pub fn spawn(states: Vec<S>) -> Self {
        let board = Board {
            waiting: VecDeque::new(),
            finished: BTreeMap::new(),
            failures: Vec::new(),
            last_words: None,
            alive: states.len(),
            stopping: false,
        };
        let shared = Arc::new((Mutex::new(board), Condvar::new()));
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

    /// Waits for the next result, if any job is left. Meanwhile `more` gives the workers new jobs.
    pub fn receive(
        &mut self,
        mut more: impl FnMut() -> Result<Option<Job<S, T>>>,
    ) -> Result<Option<T>> {
        let (shared, mut has_more) = (self.shared.clone(), true);
        let mut board = lock(&shared.0);
        loop {
            let is_ready = board.finished.contains_key(&self.received);
            let most_held = if is_ready { 2 } else { MOST_HELD };
            if has_more
                && board.waiting.len() < board.alive.max(1)
                && board.finished.len() < most_held
            {
                drop(board);
                has_more = more()?.map(|job| self.submit(job)).is_some();
                board = lock(&shared.0);
            } else if self.received == self.submitted {
                return Ok(None);
            } else if is_ready || board.alive == 0 {
                let why = board.last_words.clone().unwrap_or_default();
                let result = board.finished.remove(&self.received);
                self.received += 1;
                return result
                    .unwrap_or(Err(Error::Device(format!("no worker is left: {why}"))))
                    .map(Some);
            } else {
                board = wait(&shared, board);
            }
        }
    }

    /// The failures since the last call.
    pub fn failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut lock(&self.shared.0).failures)
    }
}

impl<S, T> Drop for Workers<S, T> {
    /// Waits only for the jobs that are under way.
    fn drop(&mut self) {
        lock(&self.shared.0).stopping = true;
        self.shared.1.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

fn wait<'a, S, T>(
    shared: &Shared<S, T>,
    board: MutexGuard<'a, Board<S, T>>,
) -> MutexGuard<'a, Board<S, T>> {
    shared.1.wait(board).unwrap_or_else(PoisonError::into_inner)
}

fn work<S, T>(worker: usize, mut state: S, shared: &Shared<S, T>) {
    let mut board = lock(&shared.0);
    while !board.stopping {
        let Some((number, job)) = board.waiting.pop_front() else {
            board = wait(shared, board);
            continue;
        };
        drop(board);
        shared.1.notify_all();
        let outcome = catch_unwind(AssertUnwindSafe(|| job(&mut state)));
        board = lock(&shared.0);
        shared.1.notify_all();
        match outcome.unwrap_or_else(|_| Err(Error::Device("its work panicked".to_owned()))) {
            // Bad input is the job's own fault, and would fail anywhere.
            outcome @ (Ok(_) | Err(Error::Input(_))) => {
                drop(board.finished.insert(number, outcome))
            }
            Err(error) if board.alive == 1 => {
                (board.alive, board.last_words) = (0, Some(error.to_string()));
                board.finished.insert(number, Err(error));
                return;
            }
            Err(error) => {
                board.alive -= 1;
                board.waiting.push_front((number, job));
                board.failures.push(Failure { worker, error });
                return;
            }
        }
    }
}
