//! Averages over time in every cell, kept on the device.

use ndarray::ArrayD;

use super::{Lattice, Region};
use crate::device::{Buffer, MemoryPlan};
use crate::error::{Result, require};

impl Lattice {
    /// Makes room for averages over time, or empties them.
    pub fn reset_averages(&mut self) -> Result<()> {
        self.drop_averages();
        let count = 1 + self.size().len() + self.scalars().len();
        for block in &mut self.blocks {
            let (bytes, mut plan) = (block.layout.field_bytes(), MemoryPlan::default());
            plan.add("averages", 2 * (count * bytes) as u64);
            block.device.admit(&plan)?;
            let plane = || Buffer::zeroed(&block.device, "averages", bytes);
            block.averages = (0..count).map(|_| Ok([plane()?, plane()?])).collect::<Result<_>>()?;
        }
        self.samples = Some(0);
        Ok(())
    }

    pub(super) fn drop_averages(&mut self) {
        self.samples = None;
        self.blocks.iter_mut().for_each(|block| block.averages.clear());
    }

    /// Queues adding the flow, as the steps queued so far will leave it, to the averages.
    pub fn accumulate(&mut self) -> Result<()> {
        if self.samples.is_none() {
            self.reset_averages()?;
        }
        let (step, dimensions, samples) = (self.start()?, self.size().len(), self.samples() + 1);
        for (n, block) in self.blocks.iter().enumerate() {
            let (range, planes) = (block.layout.cell_range(), &block.averages);
            let launch = self.view(&step, n, "average_moments", range)?.value(samples);
            let moments = (0..4).flat_map(|n| &planes[n.min(dimensions)]);
            moments.fold(launch, |launch, plane| launch.buffer(plane)).builtin()?.run()?;
            for (carried, [mean, root]) in block.scalars.iter().zip(&planes[dimensions + 1..]) {
                let launch = block.over_plane("average_plane", carried.values.current(0), range)?;
                launch.value(samples).buffer(mean).buffer(root).builtin()?.run()?;
            }
        }
        self.samples = Some(samples);
        Ok(())
    }

    /// How many states the averages hold.
    pub fn samples(&self) -> u64 {
        self.samples.unwrap_or(0)
    }

    /// The means over time, indexed like the moments, with each scalar after the velocity.
    pub fn mean_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        let velocity = std::iter::repeat_n(0.0, self.size().len());
        let references = self.scalars().iter().map(|carried| carried.scalar.reference);
        let offsets: Vec<f64> = [1.0].into_iter().chain(velocity).chain(references).collect();
        self.averaged(region, 0, |component, mean| offsets[component] + mean)
    }

    /// The root mean squares of the differences from those means.
    pub fn rms_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        let (samples, dimensions) = (self.samples() as f64, self.size().len());
        // The fluid's planes have the sums of the squares, and the scalars' their roots.
        self.averaged(region, 1, |component, kept| match component > dimensions {
            true => kept / samples.sqrt(),
            false => (kept.max(0.0) / samples).sqrt(),
        })
    }

    fn averaged(
        &self,
        region: &Region,
        which: usize,
        finish: impl Fn(usize, f64) -> f64,
    ) -> Result<ArrayD<f64>> {
        require!(self.samples() > 0, "there is no average yet; call `accumulate`");
        let count = self.blocks[0].averages.len();
        let mut values = self.room_for(region, count)?;
        values.resize(region.len() * count, 0.0);
        for component in 0..count {
            let own = self.sample_plane(|block| &block.averages[component][which], region)?;
            for (slot, value) in values.iter_mut().skip(component).step_by(count).zip(own) {
                *slot = finish(component, value);
            }
        }
        region.arrange(self.size().len(), values)
    }
}
