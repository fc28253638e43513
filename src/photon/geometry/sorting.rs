//! Sorts rays and photons for coherence, so that neighbouring work-items hit the same triangles.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::scene::Scene;
use crate::device::{Buffer, Program, Range, Source};
use crate::error::Result;
use crate::photon::history;
use crate::photon::record::GROUP;
use crate::photon::vector::float4;
use crate::schedule::{Launch, Schedule, Task};

/// With fewer rays, or fewer triangles and solids, sorting takes longer than it saves.
const MIN_RAYS: usize = 1 << 17;
const MIN_PRIMITIVES: usize = 2000;
const RAYS_PER_BIN: usize = 32;
/// The entries that one pass of the ordering writes. Each pass reads all ranks, which limits their number.
const RAYS_PER_PASS: usize = 1 << 23;
const MOST_PASSES: usize = 4;
/// The number of bins that stay together in the order.
const PATCH: usize = 64;

static KERNELS: LazyLock<Source> = LazyLock::new(|| {
    history::prelude().define("PATCH", PATCH).include("photon/geometry/sorting.cl")
});

/// `SortBins` in `cl/photon/geometry/sorting.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SortBins {
    low: [f32; 4],
    per_metre: [f32; 4],
    bits: u32,
    unused: [u32; 3],
}

/// Launches the kernels of `cl/photon/geometry/sorting.cl` for a number of rays in one scene.
pub(in crate::photon) struct RaySorter {
    program: Program,
    count: usize,
    bins: SortBins,
    counts: Buffer<u32>,
}

impl RaySorter {
    /// Returns `None` if sorting would take longer than it saves.
    pub fn new(scene: &Scene, count: usize) -> Result<Option<Self>> {
        let is_large = scene.stored_triangles() + scene.solids().len() >= MIN_PRIMITIVES;
        let is_worth = count >= MIN_RAYS && (is_large || scene.has_mixed_parts());
        let Some(bounds) = scene.bounds().filter(|_| is_worth) else { return Ok(None) };
        let (size, bits) =
            (DVec3::from(bounds.size()), (count / RAYS_PER_BIN / 6).ilog2().div_ceil(2).min(9));
        let per_metre = size.max(DVec3::splat(1e-3 * size.max_element())).recip();

        Ok(Some(Self {
            program: Program::build(scene.device(), &KERNELS)?,
            count,
            bins: SortBins {
                low: float4(bounds.min.into(), 0.0),
                per_metre: float4(per_metre, 0.0),
                bits,
                unused: [0; 3],
            },
            counts: Buffer::pooled(scene.device(), "sorting", (6 << (2 * bits)) + 4)?,
        }))
    }

    /// Returns the work of finding each ray's bin and rank. `bind` passes the memory for those.
    pub fn rank<T: Pod>(
        &self,
        kernel: &str,
        records: &Buffer<T>,
        bind: impl Fn(Launch) -> Launch,
    ) -> Result<Schedule> {
        let (counts, patches) = (&self.counts, self.counts.len() / PATCH);
        let rank = self.launch(kernel, 1).buffer(records).value(self.count as u32).value(self.bins);
        let starts = Launch::new(&self.program, "find_starts", Range::linear(patches, GROUP));
        Ok(Schedule::from(Task::fill(counts, 0))
            .then(bind(rank.buffer(counts)).builtin()?)
            .then(starts.buffer(counts).value(patches as u32).builtin()?))
    }

    /// Returns the work of ordering the rays. `ranks` binds their ranks, and `result` the output.
    pub fn order(
        &self,
        kernel: &str,
        ranks: impl Fn(Launch) -> Launch,
        result: impl Fn(Launch) -> Launch,
    ) -> Result<Task> {
        let passes = match self.counts.device().info().is_cpu() {
            true => 1,
            false => self.count.div_ceil(RAYS_PER_PASS).min(MOST_PASSES),
        };
        result(ranks(self.launch(kernel, passes)).value(self.count as u32).buffer(&self.counts))
            .builtin()
    }

    fn launch(&self, kernel: &str, passes: usize) -> Launch {
        Launch::new(&self.program, kernel, Range::grid([self.count, passes, 1], [4 * GROUP, 1, 1]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_bins_as_the_host_does() {
        assert_shared(
            KERNELS.clone(),
            &[layout!(SortBins as "SortBins" { low, per_metre, bits, unused })],
        );
    }
}
