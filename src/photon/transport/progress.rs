//! The progress of a run within its batches, and the user's callback that sees it.

use std::fmt;
use std::sync::Arc;

use crate::error::Result;

/// How far a run has got. See [`Transport::watch`](crate::photon::Transport::watch).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TraceProgress {
    /// The photons that have ended or have taken all their steps.
    pub done: u64,
    /// The photons of the whole run. It is an estimate if their number differs between events.
    pub total: u64,
}

/// Is called during a long batch. Its error ends the run.
pub(super) type TraceWatch<'a> = &'a mut dyn FnMut(TraceProgress) -> Result<()>;

type Callback = dyn Fn(TraceProgress) -> Result<()> + Send + Sync;

/// The user's callback, if there is one.
#[derive(Clone, Default)]
pub(super) struct Watcher(Option<Arc<Callback>>);

impl Watcher {
    pub fn new(watch: impl Fn(TraceProgress) -> Result<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(watch)))
    }

    pub fn tell(&self, progress: TraceProgress) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |watch| watch(progress))
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "watched" } else { "not watched" })
    }
}
