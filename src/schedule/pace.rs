//! Sizes the budget of a launch from the measured time of earlier ones.

use std::time::Duration;

use super::memory::Counter;

/// Long enough to hide the cost of a launch, and short for a display's watchdog and for Ctrl-C.
const LAUNCH_TIME: Duration = Duration::from_millis(50);
/// This takes a fraction of a second even if a unit of the budget takes a millisecond.
const FIRST_BUDGET: u64 = 256;
/// The time of a short launch says little about a much longer one.
const MAX_GROWTH: f64 = 16.0;
/// A kernel may count its budget in an `int`.
const MAX_BUDGET: u64 = 1 << 30;

/// The budget with which a kind of work starts. Clones share what they learn.
#[derive(Clone, Debug)]
pub(crate) struct Pace {
    budget: Counter,
    /// `None` keeps the budget fixed.
    target: Option<Duration>,
}

/// What one launch was given, and what it made of it.
#[derive(Clone, Copy)]
pub(super) struct TimedLaunch {
    pub budget: u64,
    pub time: Duration,
    /// The fraction of its work-items that did not run out of work.
    pub busy: f64,
}

impl Default for Pace {
    fn default() -> Self {
        Self::new(FIRST_BUDGET, Some(LAUNCH_TIME))
    }
}

impl Pace {
    pub fn new(first_budget: u64, target: Option<Duration>) -> Self {
        let budget = Counter::default();
        budget.set(first_budget);
        Self { budget, target }
    }

    pub fn budget(&self) -> u64 {
        self.budget.get()
    }

    /// Learns from a launch, and returns what `present`, the budget of its drain, should become.
    pub(super) fn learn(&self, launch: TimedLaunch, present: u64) -> u64 {
        self.budget.set(self.adjusted(self.budget(), launch));
        // The next drain starts with every work-item busy, but this one stays as idle as it is.
        self.adjusted(present, TimedLaunch { busy: launch.busy.ceil(), ..launch })
    }

    fn adjusted(&self, present: u64, TimedLaunch { budget, time, busy }: TimedLaunch) -> u64 {
        let Some(target) = self.target else { return present };
        let ratio = target.div_duration_f64(time.max(Duration::from_nanos(1)));
        let scaled = |factor: f64| ((budget as f64 * factor) as u64).clamp(1, MAX_BUDGET);
        // With every work-item busy, the launch would have taken at most `time / busy`.
        if ratio < 1.0 {
            present.min(scaled(ratio))
        } else {
            present.max(scaled((ratio * busy).min(MAX_GROWTH)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The budgets of the same drain and of the next, after a launch with a budget of 1000.
    fn after(millis: u64, busy: f64) -> [u64; 2] {
        let pace = Pace::new(1000, Some(Duration::from_secs(1)));
        let launch = TimedLaunch { budget: 1000, time: Duration::from_millis(millis), busy };
        [pace.learn(launch, 1000), pace.budget()]
    }

    #[test]
    fn a_budget_grows_boundedly_and_shrinks_at_once() {
        assert_eq!(after(250, 1.0), [4000; 2]);
        assert_eq!(after(0, 1.0), [16_000; 2]);
        assert_eq!(after(125_000, 1.0), [8; 2]);
        assert_eq!(after(10_000_000, 0.0), [1; 2]);
    }

    #[test]
    fn idle_work_items_do_not_raise_the_budget_of_the_next_drain() {
        assert_eq!(after(125, 0.0), [1000; 2]);
        assert_eq!(after(125, 0.01), [8000, 1000]);
        assert_eq!(after(125, 0.5), [8000, 4000]);
    }
}
