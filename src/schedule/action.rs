//! The internal form of a task: a tree of launches, copies and control flow.

use std::fmt;
use std::sync::Arc;

use super::binding::BoundKernel;
use super::memory::Counter;
use super::paced_drain::PacedDrain;
use super::queue_counters::QueueCounters;
use super::watch::Watch;
use crate::device::{Command, Stream};
use crate::error::Result;

type HostWork = dyn Fn(Watch<'_>) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(super) enum Action {
    Launch(Arc<BoundKernel>),
    Commands(Arc<[Command]>),
    Flip(Counter),
    Host(Arc<HostWork>),
    Alternate { flips: Counter, work: [Vec<Action>; 2] },
    Periodic { flips: Counter, period: u64, work: Vec<Action> },
    Choose { flips: Counter, test: Arc<dyn Fn(u64) -> bool + Send + Sync>, work: [Vec<Action>; 2] },
    Repeat { times: u64, work: Vec<Action> },
    Every { interval: u64, passes: Counter, work: Vec<Action> },
    Drain { counters: QueueCounters, work: Vec<Action> },
    PacedDrain { drain: Arc<PacedDrain>, end_of_round: Vec<Action> },
    Finally { work: Vec<Action>, last: Vec<Action> },
    Fork { stream: Stream, aside: Vec<Action>, work: Vec<Action> },
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Launch(kernel) => write!(f, "launch {}", kernel.name),
            Self::Commands(all) => {
                f.debug_list().entries(all.iter().map(ToString::to_string)).finish()
            }
            Self::Flip(_) => f.write_str("flip"),
            Self::Host(_) => f.write_str("host"),
            Self::Alternate { work, .. } => write!(f, "alternate {work:?}"),
            Self::Periodic { period, work, .. } => write!(f, "periodic {period} {work:?}"),
            Self::Choose { work, .. } => write!(f, "choose {work:?}"),
            Self::Repeat { times, work } => write!(f, "repeat {times} {work:?}"),
            Self::Every { interval, work, .. } => write!(f, "every {interval} {work:?}"),
            Self::Drain { work, .. } => write!(f, "drain {work:?}"),
            Self::PacedDrain { drain, .. } => write!(f, "paced drain {}", drain.kernel.name),
            Self::Finally { work, last } => write!(f, "{work:?} finally {last:?}"),
            Self::Fork { aside, work, .. } => write!(f, "{work:?} beside {aside:?}"),
        }
    }
}
