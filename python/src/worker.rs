//! A thread that does the work, while Python's waits without the GIL and stays open to Ctrl-C.
//!
//! Readers and drivers' compilers cannot be interrupted. After Ctrl-C the call therefore returns
//! without them, and the next call waits until they are done.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::exceptions::PySystemExit;
use pyo3::prelude::*;
use schlieren::case::{CaseBuilder, Event};
use schlieren::{Error, Result};

use crate::errors::{exception, internal};
use crate::process::{InterruptHandler, block_interrupt, is_forked, require_unforked};

/// How often Python looks for a signal.
const POLL: Duration = Duration::from_millis(20);
/// How long work is given to stop before the call returns without it.
const GRACE_PERIOD: Duration = Duration::from_millis(600);
/// Shorter work reports no progress, which would only cost it time.
const QUIET_PERIOD: Duration = Duration::from_millis(500);
/// Waking a thread that sleeps takes a tenth of a short call. So the caller stays awake for this long
/// while it waits for an answer, and the worker for a fifth of it while it waits for the next job.
const AWAKE: Duration = Duration::from_millis(3);
/// Drivers compile on the calling thread, and expect a stack like the main thread's.
const STACK_BYTES: usize = 16 << 20;

/// The jobs of all workers that have not ended.
static UNFINISHED: AtomicUsize = AtomicUsize::new(0);
/// The thread that runs Python's exit handlers, once it does.
static EXITING: OnceLock<ThreadId> = OnceLock::new();

type Job<S> = Box<dyn FnOnce(&mut Option<S>) + Send>;

/// Owns a state `S`, and runs jobs on it in the order in which they come.
pub struct Worker<S: 'static> {
    jobs: Sender<Job<S>>,
    /// It finds the key in an error.
    case: Option<CaseBuilder>,
    /// For each thread that has called, the flag that interrupts its last job.
    calls: Mutex<HashMap<ThreadId, Weak<AtomicBool>>>,
}

/// A job's line to the call that waits for it.
#[derive(Clone)]
pub struct Caller {
    /// `None` says that the job has ended.
    events: Sender<Option<Event>>,
    pub interrupt: Arc<AtomicBool>,
    start: Instant,
}

impl Caller {
    pub fn tell(&self, event: Event) {
        let is_wanted = match event {
            Event::Warning(_) => true,
            Event::Progress(_) => self.start.elapsed() > QUIET_PERIOD,
            _ => false,
        };
        if is_wanted {
            // A call that was interrupted has gone.
            let _ = self.events.send(Some(event));
        }
    }
}

impl<S: 'static> Worker<S> {
    pub fn spawn(case: Option<CaseBuilder>) -> PyResult<Self> {
        require_unforked().map_err(|error| exception(error, None))?;
        let (jobs, queue) = mpsc::channel::<Job<S>>();
        thread::Builder::new().name("schlieren".into()).stack_size(STACK_BYTES).spawn(
            move || {
                block_interrupt();
                let mut state = None;
                while let Some(job) = poll(&queue, AWAKE / 5).or_else(|| queue.recv().ok()) {
                    job(&mut state);
                    UNFINISHED.fetch_sub(1, Ordering::SeqCst);
                }
                // Only an exiting process leaves a state here, and its driver may be gone already.
                std::mem::forget(state);
            },
        )?;
        Ok(Self { jobs, case, calls: Mutex::default() })
    }

    /// Does the work and waits for it. The observer's methods `warn` and `progress` get its events.
    /// A panic discards the state.
    pub fn call<T: Send + 'static>(
        &self,
        observer: &Bound<'_, PyAny>,
        work: impl FnOnce(&mut Option<S>, Caller) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        require_unforked().map_err(|error| exception(error, None))?;
        let ((events, mut inbox), (answer, outcome)) = (mpsc::channel(), mpsc::channel());
        let (interrupt, handler) = (Arc::<AtomicBool>::default(), InterruptHandler::current());
        let caller = Caller { events, interrupt: interrupt.clone(), start: Instant::now() };
        self.interrupt_outer_call(&interrupt);
        self.submit(move |state| {
            let attempt = || match caller.interrupt.load(Ordering::SeqCst) {
                true => Err(Error::Interrupted(String::new())),
                false => work(state, caller.clone()),
            };
            let result = panic::catch_unwind(AssertUnwindSafe(attempt));
            state.take_if(|_| result.is_err());
            let _ = (answer.send(result), caller.events.send(None));
        });

        if let Err(error) = relay(observer, &mut inbox, &handler) {
            interrupt.store(true, Ordering::SeqCst);
            observer.py().detach(move || drop(outcome.recv_timeout(GRACE_PERIOD)));
            return Err(error);
        }
        match outcome.try_recv() {
            Ok(Ok(result)) => result.map_err(|error| {
                let key = self.case.as_ref().and_then(|case| case.key_at_fault(&error));
                let key = key.map(str::to_owned);
                exception(error, key)
            }),
            Ok(Err(panic)) => Err(internal(&*panic)),
            Err(_) => Err(internal(&"its thread has stopped")),
        }
    }

    /// A signal's handler may call while its thread still waits for a job, to save a checkpoint.
    /// That job ends, since the handler would otherwise wait for all of it.
    fn interrupt_outer_call(&self, interrupt: &Arc<AtomicBool>) {
        let mut calls = self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        let outer = calls.insert(thread::current().id(), Arc::downgrade(interrupt));
        outer.and_then(|own| own.upgrade()).inspect(|own| own.store(true, Ordering::SeqCst));
        calls.retain(|_, own| own.strong_count() > 0);
    }

    fn submit(&self, job: impl FnOnce(&mut Option<S>) + Send + 'static) {
        UNFINISHED.fetch_add(1, Ordering::SeqCst);
        if self.jobs.send(Box::new(job)).is_err() {
            UNFINISHED.fetch_sub(1, Ordering::SeqCst);
        }
    }
}

/// Waits for a message without sleeping. Other threads may have the core meanwhile.
fn poll<T>(queue: &Receiver<T>, time: Duration) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < time {
        if let Ok(message) = queue.try_recv() {
            return Some(message);
        }
        thread::yield_now();
    }
    None
}

/// Passes a job's events on until it ends, or until a signal or the observer raises an exception.
fn relay(
    observer: &Bound<'_, PyAny>,
    inbox: &mut Receiver<Option<Event>>,
    handler: &InterruptHandler,
) -> PyResult<()> {
    let mut awake = AWAKE;
    loop {
        let (inbox, awake) = (&mut *inbox, std::mem::take(&mut awake));
        let receive = move || poll(inbox, awake).map_or_else(|| inbox.recv_timeout(POLL), Ok);
        let message = observer.py().detach(receive);
        handler.restore();
        match message {
            Ok(None) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Ok(Some(Event::Warning(text))) => drop(observer.call_method1("warn", (text,))?),
            Ok(Some(Event::Progress(own))) => {
                observer.call_method1("progress", (own.stage, own.done, own.total, own.rate))?;
            }
            Ok(Some(_)) | Err(RecvTimeoutError::Timeout) => {}
        }
        observer.py().check_signals()?;
        if EXITING.get().is_some_and(|&own| own != thread::current().id()) {
            return Err(PySystemExit::new_err(()));
        }
    }
}

impl<S: 'static> Drop for Worker<S> {
    /// Waits briefly for the state to go, since the next simulation may need its memory.
    fn drop(&mut self) {
        if is_forked() {
            // Another thread may have held the channel's lock at the fork.
            std::mem::forget(std::mem::replace(&mut self.jobs, mpsc::channel().0));
        } else if EXITING.get().is_none() {
            let (is_idle, (done, signal)) =
                (UNFINISHED.load(Ordering::SeqCst) == 0, mpsc::channel());
            self.submit(move |state| {
                *state = None;
                let _ = done.send(());
            });
            let _ = signal.recv_timeout(if is_idle { GRACE_PERIOD } else { POLL });
        }
    }
}

/// Stops all work and waits for it, before Python exits. A driver crashes if it is still at work when
/// its exit handlers run, and a run may be writing its checkpoint.
#[pyfunction]
pub fn finish_work(py: Python<'_>) -> PyResult<()> {
    // A daemon thread's call sees this, and interrupts its work.
    EXITING.get_or_init(|| thread::current().id());
    while !is_forked() && UNFINISHED.load(Ordering::SeqCst) > 0 {
        py.detach(|| thread::sleep(POLL / 4));
        if py.check_signals().is_err() {
            // A second Ctrl-C ends the process as the first one would any other.
            py.import("os")?.call_method1("_exit", (130,))?;
        }
    }
    Ok(())
}
