//! Averages over time in every cell, kept on the device.

use ndarray::ArrayD;

use super::{Lattice, Region};
use crate::device::{Buffer, MemoryPlan};
use crate::error::{Result, invalid};

pub(super) struct Averages {
    pub samples: u64,
    /// For the density, the velocity and each scalar: the mean, and the sum of the squares about it.
    pub planes: Vec<[Buffer<u8>; 2]>,
}

impl Lattice {
    /// Makes room for averages over time, or empties them.
    pub fn reset_averages(&mut self) -> Result<()> {
        self.averages = None;
        let (count, bytes) =
            (1 + self.size().len() + self.scalars.len(), self.layout.field_bytes());
        let mut plan = MemoryPlan::default();
        plan.add("averages", 2 * (count * bytes) as u64);
        self.device.admit(&plan)?;
        let plane = || Buffer::zeroed(&self.device, "averages", bytes);
        let planes = (0..count).map(|_| Ok([plane()?, plane()?])).collect::<Result<_>>()?;
        self.averages = Some(Averages { samples: 0, planes });
        Ok(())
    }

    /// Queues adding the flow, as the steps queued so far will leave it, to the averages.
    pub fn accumulate(&mut self) -> Result<()> {
        if self.averages.is_none() {
            self.reset_averages()?;
        }
        let (step, range, dimensions) =
            (self.start()?, self.layout.cell_range(), self.size().len());
        let samples = self.samples() + 1;
        let planes = self.averages.as_ref().map_or(&[][..], |averages| &averages.planes);
        let launch = self.view(&step, "average_moments", range)?.value(samples);
        let moments = (0..4).flat_map(|n| &planes[n.min(dimensions)]);
        moments.fold(launch, |launch, plane| launch.buffer(plane)).builtin()?.run()?;
        for (carried, [mean, squares]) in self.scalars.iter().zip(&planes[dimensions + 1..]) {
            let launch = self.over_plane("average_plane", carried.values.current(0), range)?;
            launch.value(samples).buffer(mean).buffer(squares).builtin()?.run()?;
        }
        self.averages.iter_mut().for_each(|averages| averages.samples = samples);
        Ok(())
    }

    /// How many states the averages hold.
    pub fn samples(&self) -> u64 {
        self.averages.as_ref().map_or(0, |averages| averages.samples)
    }

    /// The means over time, indexed like the moments, with each scalar after the velocity.
    pub fn mean_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        let velocity = std::iter::repeat_n(0.0, self.size().len());
        let references = self.scalars.iter().map(|carried| carried.scalar.reference);
        let offsets: Vec<f64> = [1.0].into_iter().chain(velocity).chain(references).collect();
        self.averaged(region, 0, |component, mean| offsets[component] + mean)
    }

    /// The root mean squares of the differences from those means.
    pub fn rms_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        let samples = self.samples() as f64;
        self.averaged(region, 1, |_, squares| (squares.max(0.0) / samples).sqrt())
    }

    fn averaged(
        &self,
        region: &Region,
        which: usize,
        finish: impl Fn(usize, f64) -> f64,
    ) -> Result<ArrayD<f64>> {
        let averages = self.averages.as_ref().filter(|averages| averages.samples > 0);
        let planes =
            &averages.ok_or(invalid!("there is no average yet; call `accumulate`"))?.planes;
        let mut values = self.room_for(region, planes.len())?;
        values.resize(region.len() * planes.len(), 0.0);
        for (component, pair) in planes.iter().enumerate() {
            let slots = values.iter_mut().skip(component).step_by(planes.len());
            for (slot, value) in slots.zip(self.sample_plane(&pair[which], region)?) {
                *slot = finish(component, value);
            }
        }
        region.arrange(self.size().len(), values)
    }
}
