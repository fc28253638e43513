//! Sorts rays and photons so that those side by side on a device meet the same triangles.

use glam::DVec3;

use super::Scene;
use super::photons::GROUP;
use super::record::{self, float4};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::Result;
use crate::schedule::{Launch, Schedule, Task};

/// With fewer rays, or fewer triangles and solids, sorting takes longer than it saves.
const FEWEST_RAYS: usize = 1 << 17;
const FEWEST_PARTS: usize = 2000;
const RAYS_PER_BIN: usize = 32;
/// The bins that stay together.
const PATCH: usize = 64;

/// The kernels of `cl/photon/sorting.cl`, for so many rays in one scene.
pub(super) struct Sorter {
    program: Program,
    count: usize,
    bins: [[f32; 4]; 3],
    counts: Buffer<u32>,
}

impl Sorter {
    /// None if it is not worth it.
    pub fn new(scene: &Scene, count: usize) -> Result<Option<Self>> {
        let is_worth =
            count >= FEWEST_RAYS && scene.stored_triangles() + scene.solids().len() >= FEWEST_PARTS;
        let Some(bounds) = scene.bounds().filter(|_| is_worth) else { return Ok(None) };
        let (size, bits) =
            (DVec3::from(bounds.size()), (count / RAYS_PER_BIN / 6).ilog2().div_ceil(2).min(9));
        let per_metre = size.max(DVec3::splat(1e-3 * size.max_element())).recip();
        let source = record::source().define("PATCH", PATCH).file(embedded!("photon/sorting.cl"));
        Ok(Some(Self {
            program: Program::build(scene.device(), &source)?,
            count,
            bins: [
                float4(bounds.min.into(), 0.0),
                float4(per_metre, 0.0),
                [f32::from_bits(bits); 4],
            ],
            counts: Buffer::pooled(scene.device(), "sorting", (6 << (2 * bits)) + 4)?,
        }))
    }

    /// The work of finding each one's rank. `bind` passes where those go.
    pub fn rank<T: bytemuck::Pod>(
        &self,
        kernel: &str,
        records: &Buffer<T>,
        bind: impl Fn(Launch) -> Launch,
    ) -> Result<Schedule> {
        let (counts, patches) = (&self.counts, self.counts.len() / PATCH);
        let rank = self.launch(kernel).buffer(records).value(self.count as u32).value(self.bins);
        let starts = Launch::new(&self.program, "find_starts", Range::linear(patches, GROUP));
        Ok(Schedule::from(Task::fill(counts, 0))
            .then(bind(rank.buffer(counts)).builtin()?)
            .then(starts.buffer(counts).value(patches as u32).builtin()?))
    }

    /// The work of putting them in order. The first passes the ranks, and the second the result.
    pub fn order(
        &self,
        kernel: &str,
        ranks: impl Fn(Launch) -> Launch,
        result: impl Fn(Launch) -> Launch,
    ) -> Result<Task> {
        result(ranks(self.launch(kernel)).value(self.count as u32).buffer(&self.counts)).builtin()
    }

    fn launch(&self, kernel: &str) -> Launch {
        Launch::new(&self.program, kernel, Range::linear(self.count, 4 * GROUP))
    }
}
