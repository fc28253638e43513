//! Keeps the calling thread in touch with long work, so that it can show progress or stop it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;

use crate::error::{Error, Result};

/// Is called during long work with the number of items that still wait. Its error ends the work.
pub(crate) type Watch<'a> = &'a mut dyn FnMut(u64) -> Result<()>;

/// Passes a stop on to work on other threads.
#[derive(Debug, Default)]
pub(crate) struct Stop(AtomicBool);

impl Stop {
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Fails once the stop has been raised.
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Interrupted(String::new())) } else { Ok(()) }
    }
}

/// Does the work for each part on a thread of its own. `watch` stays on this thread, and gets the
/// sum of what the parts report.
pub(crate) fn run_concurrently<T: Sync>(
    parts: &[T],
    watch: Watch<'_>,
    work: impl Fn(&T, Watch<'_>) -> Result<()> + Sync,
) -> Result<()> {
    let (stop, work, (sender, reports)) = (&Stop::default(), &work, mpsc::channel());
    thread::scope(|scope| {
        let spawn = |(number, part)| {
            let sender = sender.clone();
            scope.spawn(move || {
                // The receiver outlives the threads, so sending cannot fail.
                let report = |left| sender.send((number, left)).unwrap_or_default();
                let outcome = work(part, &mut |left| stop.check().map(|()| report(left)));
                report(0);
                outcome
            })
        };
        let threads: Vec<_> = parts.iter().enumerate().map(spawn).collect();
        drop(sender);
        let (mut waiting, mut watched) = (vec![0; parts.len()], Ok(()));
        for (number, left) in &reports {
            waiting[number] = left;
            if left > 0 && watched.is_ok() {
                watched = watch(waiting.iter().sum()).inspect_err(|_| stop.raise());
            }
        }
        let panicked = |_| Err(Error::Device("a worker's thread has stopped".to_owned()));
        let outcomes = threads.into_iter().map(|thread| thread.join().unwrap_or_else(panicked));
        outcomes.fold(watched, Result::and)
    })
}
