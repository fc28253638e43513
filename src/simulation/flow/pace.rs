//! How many steps are queued at once, and how fast they go.

use std::time::{Duration, Instant};

use glam::DVec2;

use crate::error::Result;
use crate::lattice::{GridLevel, Lattice};
use crate::schedule::Watch;

/// The host queues about this much work before it waits for the device, to report progress and to
/// find a divergence.
const BETWEEN_WAITS: Duration = Duration::from_millis(250);

/// Times the steps, and from that chooses how many to queue at once.
pub(super) struct Pace {
    /// The updates in each step: of all cells, and of the fluid ones.
    cells: DVec2,
    first_step: u64,
    at_once: u64,
    /// The same in the steps that have been timed.
    updates: DVec2,
    spent: Duration,
    last_report: Instant,
}

impl Pace {
    pub fn new(lattice: &mut Lattice) -> Result<Self> {
        Ok(Self {
            cells: updates_in_step(&lattice.levels()?),
            first_step: lattice.steps(),
            at_once: 2,
            updates: DVec2::ZERO,
            spent: Duration::ZERO,
            last_report: Instant::now(),
        })
    }

    /// Takes the levels that run from now on.
    pub fn count_cells(&mut self, levels: &[GridLevel]) {
        (self.cells, self.at_once) = (updates_in_step(levels), 2);
    }

    /// Runs at most this many steps.
    pub fn advance(&mut self, lattice: &mut Lattice, most: u64, watch: Watch<'_>) -> Result<()> {
        let (steps, start) =
            (lattice.cluster().ranks().least(most.min(self.at_once))?, Instant::now());
        if lattice.steps() == self.first_step {
            self.last_report = start;
        }
        lattice.several_steps(steps)?.run_watched(1, watch)?;
        lattice.sync()?;
        let spent = start.elapsed();
        // Some drivers finish compiling in the first launch of each kernel.
        if lattice.steps() - steps <= self.first_step + 2 {
            (self.updates, self.spent) = Default::default();
        }
        self.updates += self.cells * steps as f64;
        self.spent += spent;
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

    /// Million lattice updates per second: of all cells, and of the fluid ones.
    pub fn mlups(&self) -> [f64; 2] {
        (self.updates / self.spent.as_secs_f64().max(1e-9) / 1e6).into()
    }
}

/// Each level takes twice the steps of the one before it.
fn updates_in_step(levels: &[GridLevel]) -> DVec2 {
    let cells = levels.iter().map(|own| DVec2::new(own.cells as f64, own.fluid_cells as f64));
    cells.rfold(DVec2::ZERO, |finer, own| own + 2.0 * finer)
}
