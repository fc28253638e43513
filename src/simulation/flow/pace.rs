//! How many steps are queued at once, and how fast they go.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::lattice::Lattice;
use crate::schedule::Watch;

/// The host queues about this much work before it waits for the device, to report progress and to
/// find a divergence.
const BETWEEN_WAITS: Duration = Duration::from_millis(250);

/// Times the steps, and from that chooses how many to queue at once.
pub(super) struct Pace {
    cells: f64,
    first_step: u64,
    at_once: u64,
    steps: u64,
    spent: Duration,
    last_report: Instant,
}

impl Pace {
    pub fn new(lattice: &Lattice) -> Self {
        Self {
            cells: lattice.cell_count() as f64,
            first_step: lattice.steps(),
            at_once: 2,
            steps: 0,
            spent: Duration::ZERO,
            last_report: Instant::now(),
        }
    }

    /// Runs at most this many steps.
    pub fn advance(&mut self, lattice: &mut Lattice, most: u64, watch: Watch<'_>) -> Result<()> {
        let (steps, start) =
            (lattice.cluster().ranks().least(most.min(self.at_once))?, Instant::now());
        if lattice.steps() == self.first_step {
            self.last_report = start;
        }
        lattice.step()?.run_watched(steps, watch)?;
        lattice.sync()?;
        let spent = start.elapsed();
        // Some drivers finish compiling in the first launch of each kernel.
        (self.steps, self.spent) = if lattice.steps() - steps <= self.first_step + 2 {
            (steps, spent)
        } else {
            (self.steps + steps, self.spent + spent)
        };
        self.at_once = ((steps as f64 * BETWEEN_WAITS.div_duration_f64(spent)) as u64)
            .clamp(1, self.at_once.saturating_mul(16));
        Ok(())
    }

    /// Whether enough time has passed since the last progress report.
    pub fn report_is_due(&mut self) -> bool {
        let is_due = self.last_report.elapsed() >= BETWEEN_WAITS / 2;
        if is_due {
            self.last_report = Instant::now();
        }
        is_due
    }

    /// Million lattice updates per second.
    pub fn mlups(&self) -> f64 {
        self.cells * self.steps as f64 / self.spent.as_secs_f64().max(1e-9) / 1e6
    }
}
