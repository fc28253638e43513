//! Autotuning: a short trial that finds the fastest tuning for a device.

use std::time::Instant;

use super::Level;
use crate::device::{Device, MemoryPlan};
use crate::error::Result;
use crate::lattice::geometry::{GridSite, GridSize};
use crate::lattice::partition::{Block, BlockFields, Partition};
use crate::lattice::storage::{Layout, PopulationFormat, Tuning};

/// A block with fewer cells would not earn back the time that compiling the trial takes.
const WORTH_A_TRIAL: usize = 1 << 24;
/// Another tuning must beat the usual one by this factor, or noise would decide.
const CLEAR_GAIN: f64 = 1.02;

/// The fastest tuning for a dense block, and the usual one for a sparse block. The device's cache keeps the answer.
pub fn fastest_tuning(format: &PopulationFormat, device: &Device) -> Tuning {
    let all = format.fitting_tunings(device.info());
    if all.len() == 1
        || format.layout.padded_cells() < WORTH_A_TRIAL
        || format.layout.tiles.is_some()
    {
        return all[0];
    }
    let Layout { descriptor, precision, .. } = &format.layout;
    let key = format!("{:?} {precision} {} {all:?}", descriptor.velocities(), format.storage);
    let fastest = device.memoize(&key, || {
        // A tuning that the driver refuses is simply not chosen.
        let rate = |n: usize| {
            let handicap = if n == 0 { 1.0 } else { CLEAR_GAIN };
            steps_per_second(format.with_tuning(all[n]), device).unwrap_or(0.0) / handicap
        };
        let rates: Vec<f64> = (0..all.len()).map(rate).collect();
        (0..all.len()).rev().max_by(|&a, &b| rates[a].total_cmp(&rates[b])).unwrap_or(0) as u8
    });
    *all.get(usize::from(fastest)).unwrap_or(&all[0])
}

/// The best of four timings of a periodic box in this format.
fn steps_per_second(mut format: PopulationFormat, device: &Device) -> Result<f64> {
    let (size, steps): (&[usize], u64) = match (format.layout.dimensions(), format.layout.on_cpu) {
        (2, true) => (&[2048, 1024], 2),
        (2, false) => (&[4096, 4096], 20),
        (_, true) => (&[256, 128, 64], 2),
        (_, false) => (&[256; 3], 20),
    };
    let partition = Partition::whole(device, GridSize::new(size)?);
    format.layout.subdomain = partition.subdomains[0].clone();
    let (fields, mut plan) = (BlockFields::default(), MemoryPlan::default());
    Block::plan(&format, &fields, &mut plan);
    device.admit(&plan)?;
    let mut level = Level::new(partition, vec![Block::new(device, &format, &fields)?]);
    let collision = format.storage.default_collision().collision(0.6);
    level.add_task(collision.into(), GridSite::Bulk);
    let mut rate = || {
        let start = Instant::now();
        level.schedule()?.run(steps)?;
        level.gather().sync()?;
        Ok(steps as f64 / start.elapsed().as_secs_f64())
    };
    (0..4).try_fold(0.0, |best: f64, _| rate().map(|rate| best.max(rate)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lattice::geometry::Subdomain;
    use crate::lattice::model::Descriptor;
    use crate::lattice::storage::{Precision, Storage};

    /// `fastest_tuning` passes over a trial that fails, so no other test would notice a broken one.
    #[test]
    fn the_usual_tuning_can_be_timed() {
        let (device, grid) = (Device::preferred().unwrap(), GridSize::new(&[2, 2]).unwrap());
        let (info, storage, precision) = (device.info(), Storage::default(), Precision::default());
        let descriptor = Descriptor::builtin("D2Q9").unwrap();
        let layout = Layout {
            tuning: Tuning::candidates(info, storage, precision, false)[0],
            ..Layout::new(Subdomain::whole(grid), descriptor, precision, &device)
        };
        let rate = steps_per_second(PopulationFormat { layout, storage }, &device).unwrap();
        assert!(rate.is_normal(), "{rate} steps per second");
    }
}
