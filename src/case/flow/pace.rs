//! How many steps are queued at once, and how fast they go.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::lattice::Lattice;

/// The host queues about this much work before it looks at the device, for progress and divergence.
pub(super) const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

/// Times the steps, and from that chooses how many to queue at once.
pub(super) struct Pace {
    cells: f64,
    first_step: u64,
    at_once: u64,
    steps: u64,
    spent: Duration,
}

impl Pace {
    pub fn new(lattice: &Lattice) -> Self {
        Self {
            cells: lattice.cell_count() as f64,
            first_step: lattice.steps(),
            at_once: 2,
            steps: 0,
            spent: Duration::ZERO,
        }
    }

    /// Runs at most this many steps.
    pub fn advance(&mut self, lattice: &mut Lattice, most: u64) -> Result<()> {
        let (steps, start) =
            (lattice.cluster().ranks().least(most.min(self.at_once))?, Instant::now());
        lattice.evolve(steps)?;
        lattice.sync()?;
        let spent = start.elapsed();
        // Some drivers finish compiling in the first launch of each kernel.
        (self.steps, self.spent) = if lattice.steps() - steps <= self.first_step + 2 {
            (steps, spent)
        } else {
            (self.steps + steps, self.spent + spent)
        };
        self.at_once = ((steps as f64 * BETWEEN_LOOKS.div_duration_f64(spent)) as u64)
            .clamp(1, self.at_once.saturating_mul(16));
        Ok(())
    }

    /// Million cell updates per second.
    pub fn mlups(&self) -> f64 {
        self.cells * self.steps as f64 / self.spent.as_secs_f64().max(1e-9) / 1e6
    }
}
