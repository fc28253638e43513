//! Averages over time in every cell, by Welford's method on the device.

use super::moments::MOMENT_KERNELS;
use super::planes::{over_plane, sample_plane};
use crate::device::{Buffer, MemoryPlan};
use crate::error::{Result, require};
use crate::lattice::geometry::Region;
use crate::lattice::partition::{Block, Gather, zeros};
use crate::lattice::step::LevelView;

/// The two planes of one quantity in one block.
pub struct AveragePlanes {
    pub mean: Buffer<u8>,
    /// The sum of the squares about the mean, or its root.
    pub spread: Buffer<u8>,
    /// A scalar keeps the root, because its values may have any size.
    pub is_root: bool,
}

/// The averages of the density, the velocity and each scalar.
#[derive(Default)]
pub struct TimeAverages {
    /// The planes of each block.
    blocks: Vec<Vec<AveragePlanes>>,
    /// How many states they hold, if they have been allocated.
    pub samples: Option<u64>,
}

impl TimeAverages {
    /// Allocates empty averages, after freeing any earlier ones.
    pub fn reset(&mut self, blocks: &[Block]) -> Result<()> {
        *self = Self::default();
        let allocate = |block: &Block| {
            let (bytes, moments) = (block.layout().field_bytes(), 1 + block.layout().dimensions());
            let (count, mut plan) = (moments + block.scalars.len(), MemoryPlan::default());
            plan.add("averages", 2 * (count * bytes) as u64);
            block.device.admit(&plan)?;
            let plane = || Buffer::zeroed(&block.device, "averages", bytes);
            let planes =
                |n| Ok(AveragePlanes { mean: plane()?, spread: plane()?, is_root: n >= moments });
            (0..count).map(planes).collect()
        };
        *self =
            Self { blocks: blocks.iter().map(allocate).collect::<Result<_>>()?, samples: Some(0) };
        Ok(())
    }

    /// The planes of the n-th block. There are none until the averages are allocated.
    pub fn planes(&self, block: usize) -> &[AveragePlanes] {
        self.blocks.get(block).map_or(&[], Vec::as_slice)
    }

    /// Queues adding the flow as one more sample.
    pub fn accumulate(&mut self, view: &LevelView<'_>) -> Result<()> {
        if self.samples.is_none() {
            self.reset(view.blocks)?;
        }
        let (dimensions, samples) = (view.dimensions(), self.count() + 1);
        for (n, (block, planes)) in view.blocks.iter().zip(&self.blocks).enumerate() {
            let range = block.layout().cell_range();
            let launch = view.launch(n, MOMENT_KERNELS, "average_moments", range)?.value(samples);
            let moments = (0..4).map(|n| &planes[n.min(dimensions)]);
            moments
                .fold(launch, |launch, own| launch.buffer(&own.mean).buffer(&own.spread))
                .builtin()?
                .run()?;
            for (scalar, own) in block.scalars.iter().zip(&planes[dimensions + 1..]) {
                let launch = over_plane(block, "average_plane", scalar.values.current(0), range)?;
                launch.value(samples).buffer(&own.mean).buffer(&own.spread).builtin()?.run()?;
            }
        }
        self.samples = Some(samples);
        Ok(())
    }

    pub fn count(&self) -> u64 {
        self.samples.unwrap_or(0)
    }

    pub fn mean_in(&self, gather: Gather<'_>, region: &Region) -> Result<Vec<f64>> {
        let velocity = std::iter::repeat_n(0.0, gather.partition.grid.dimensions);
        let references = gather.blocks[0].scalars.iter().map(|own| own.scalar.reference);
        let offsets: Vec<f64> = [1.0].into_iter().chain(velocity).chain(references).collect();
        self.read(gather, region, |own| &own.mean, |component, mean| offsets[component] + mean)
    }

    pub fn rms_in(&self, gather: Gather<'_>, region: &Region) -> Result<Vec<f64>> {
        let samples = self.count() as f64;
        let rms = |component: usize, spread: f64| match self.blocks[0][component].is_root {
            true => spread / samples.sqrt(),
            false => (spread.max(0.0) / samples).sqrt(),
        };
        self.read(gather, region, |own| &own.spread, rms)
    }

    /// Reads one plane of each quantity. `finish` gets the quantity's number and a stored value.
    fn read(
        &self,
        gather: Gather<'_>,
        region: &Region,
        plane: fn(&AveragePlanes) -> &Buffer<u8>,
        finish: impl Fn(usize, f64) -> f64,
    ) -> Result<Vec<f64>> {
        require!(self.count() > 0, "there is no average yet; call `accumulate`");
        let count = self.blocks[0].len();
        let mut values = zeros(region.len(), count)?;
        for component in 0..count {
            let own = sample_plane(gather, |n| plane(&self.blocks[n][component]), region)?;
            for (slot, value) in values.iter_mut().skip(component).step_by(count).zip(own) {
                *slot = finish(component, value);
            }
        }
        Ok(values)
    }
}
