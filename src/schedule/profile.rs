//! Profiling: the device time of each named task.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use crate::device::Event;
use crate::error::Result;

/// The most events that are kept. Older ones are added to the totals, which bounds the memory of a
/// long run.
const MAX_PENDING: usize = 1024;

/// The time that the device spent on all tasks of one name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskTime {
    /// The kernel's name, or `fill` or `copy`.
    pub name: String,
    /// The number of launches.
    pub launches: u64,
    /// The total time of all launches.
    pub total: Duration,
    /// The time of the longest launch.
    pub longest: Duration,
}

/// The result of [`Schedule::profile`](super::Schedule::profile).
#[derive(Clone, Debug, Default)]
pub struct Profile(Vec<TaskTime>);

impl Profile {
    /// The tasks in the order in which they first ran.
    pub fn tasks(&self) -> &[TaskTime] {
        &self.0
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|TaskTime { name, launches, total, longest }| {
            writeln!(f, "{name:24} {launches:6} launches {total:10.2?}, the longest {longest:.2?}")
        })
    }
}

#[derive(Default)]
pub(super) struct Profiler {
    times: Vec<TaskTime>,
    pending: VecDeque<(usize, Event)>,
}

impl Profiler {
    pub fn record(&mut self, name: &str, event: Event) -> Result<()> {
        let index = self.times.iter().position(|time| time.name == name).unwrap_or_else(|| {
            let (total, longest) = (Duration::ZERO, Duration::ZERO);
            self.times.push(TaskTime { name: name.to_owned(), launches: 0, total, longest });
            self.times.len() - 1
        });
        self.pending.push_back((index, event));
        self.accumulate(MAX_PENDING)
    }

    pub fn finish(mut self) -> Result<Profile> {
        self.accumulate(0)?;
        Ok(Profile(self.times))
    }

    fn accumulate(&mut self, keep: usize) -> Result<()> {
        for (index, event) in self.pending.drain(..self.pending.len().saturating_sub(keep)) {
            let (time, duration) = (&mut self.times[index], event.duration()?);
            time.launches += 1;
            time.total += duration;
            time.longest = time.longest.max(duration);
        }
        Ok(())
    }
}
