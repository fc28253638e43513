//! The launches that propagate an array of photons through a scene.

use super::tracking::Tracking;
use crate::device::Range;
use crate::error::Result;
use crate::photon::geometry::{RaySorter, Scene};
use crate::photon::photons::Photons;
use crate::photon::record::GROUP;
use crate::photon::scoring::Fluence;
use crate::schedule::{Launch, Schedule, Task};

/// Sorted photons take this many steps in lockstep before each goes on independently.
const LOCKSTEP_ROUNDS: u64 = 3;
/// A warp loads new photons once this many of its work-items are idle: in lockstep, and after it.
const LOCKSTEP_MIN_IDLE: i32 = 16;
const MIN_IDLE: i32 = 4;

impl Photons {
    /// Returns the work of following each photon until it ends or has taken a number of further
    /// steps. Pass that number, or a [`Tracking`] with more rules. Running the work again continues
    /// from there, and gives the same result as one run with the sum of the steps. See
    /// [`history`](crate::photon::history) for the endings.
    pub fn propagate(&self, scene: &Scene, tracking: impl Into<Tracking>) -> Result<Schedule> {
        let tracking = tracking.into();
        self.note_weights(tracking.has_weights());
        self.device.require_same(scene.device(), "the scene")?;
        let (program, info) = (tracking.program(scene)?, self.device.info());
        // These are enough persistent work-items to fill the device. On a CPU a group runs as one
        // thread.
        let (per_unit, group) = if info.is_cpu() { (4, 1) } else { (1024, GROUP) };
        let (range, queue) =
            (Range::linear(self.len().min(per_unit * info.compute_units), group), &self.queue);
        let steps = |budget: u32, min_idle: i32| {
            let launch = Launch::new(&program, "propagate", range).buffer(&self.records);
            let launch = scene.bind(launch.consume(queue).produce(queue), self.seed);
            let launch = launch
                .value(tracking.max_steps)
                .value(budget)
                .value(min_idle)
                .value(tracking.max_time as f32);
            let launch =
                launch.value(tracking.roulette.unwrap_or(0.0) as f32).buffer(&self.weight_sums);
            Fluence::bind(tracking.fluence.as_ref(), launch, scene, &self.weight_sums).builtin()
        };
        let begin = match RaySorter::new(scene, self.len())? {
            // Sorted photons stay coherent only while they step together.
            Some(sorter) => {
                (queue.round(
                    sorter.rank("rank_photons", &self.records, |launch| launch.produce(queue))?,
                ))
                .then(queue.round(sorter.order(
                    "order_photons",
                    |launch| launch.consume(queue),
                    |launch| launch.produce(queue),
                )?))
                .then(queue.round(steps(0, LOCKSTEP_MIN_IDLE)?).repeat(LOCKSTEP_ROUNDS))
            }
            None => {
                let launch =
                    Launch::new(&program, "queue_photons", Range::linear(self.len(), GROUP));
                queue.round(launch.value(self.len() as u32).produce(queue).builtin()?)
            }
        };
        let budget = scene.steps_per_launch() * info.compute_units as f64;
        let hits = Launch::new(&program, "roulette_hits", Range::linear(self.len(), GROUP));
        let hits = hits
            .buffer(&self.records)
            .value(self.len() as u32)
            .value(self.seed)
            .buffer(&self.weight_sums);
        let hits = (!tracking.has_weights()).then(|| hits.builtin()).transpose()?;
        let hits = hits.map(|hits| Task::alternate(&self.weighted, Schedule::new(), hits));
        let steps = begin.then(queue.drain(steps(budget as u32, MIN_IDLE)?));
        Ok(hits.into_iter().fold(steps, Schedule::then))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::photons::QueuedPhoton;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_queue_as_the_host_does() {
        assert_shared(
            Tracking::default().source(&Scene::empty()),
            &[layout!(QueuedPhoton as "QueuedPhoton" { photon, steps })],
        );
    }
}
