//! A thread that writes while the device computes.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use crate::error::{Error, Result};

type Job<S> = Box<dyn FnOnce(&mut S) -> Result<()> + Send>;
type Running<S> = (SyncSender<Job<S>>, JoinHandle<Result<S>>);

/// Runs jobs on a state `S` in the order in which they come, and stops at the first that fails.
pub(crate) struct Background<S>(Option<Running<S>>);

impl<S: Send + 'static> Background<S> {
    /// At most `depth` jobs wait, which bounds the memory that they hold.
    pub fn spawn(mut state: S, depth: usize) -> Self {
        let (sender, jobs) = sync_channel::<Job<S>>(depth);
        let work = move || jobs.into_iter().try_for_each(|job| job(&mut state)).map(|()| state);
        Self(Some((sender, thread::spawn(work))))
    }

    /// Queues a job, or returns the error of an earlier one.
    pub fn submit(
        &mut self,
        job: impl FnOnce(&mut S) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        match self.0.as_ref().map(|(sender, _)| sender.send(Box::new(job))) {
            Some(Ok(())) => Ok(()),
            _ => self.finish().map(drop),
        }
    }

    /// Waits for the jobs so far.
    pub fn wait(&mut self) -> Result<()> {
        let (done, signal) = sync_channel(1);
        self.submit(move |_| done.send(()).or(Ok(())))?;
        signal.recv().or_else(|_| self.finish().map(drop))
    }

    /// Waits for all jobs and hands the state back.
    pub fn finish(&mut self) -> Result<S> {
        let stopped = || Error::Device("the thread that writes results has stopped".to_owned());
        let (sender, thread) = self.0.take().ok_or_else(stopped)?;
        drop(sender);
        thread.join().map_err(|_| stopped())?
    }
}

impl<S> Drop for Background<S> {
    /// Jobs that were already submitted are still written when a run fails.
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
