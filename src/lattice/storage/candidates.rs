//! The tunings that suit a device.

use super::tiles::WIDEST_TILE;
use super::{Layout, PopulationFormat, Precision, Storage, Tuning};
use crate::device::{DeviceInfo, Program};
use crate::error::{Result, require};

/// A smaller block has too few vectors to fill a GPU. In f16, single values would waste its bandwidth.
const MOST_CELLS_FOR_ONE_LANE: usize = 1 << 20;

impl Tuning {
    /// The tunings that a trial compares, with the usual one first.
    pub(crate) fn candidates(
        device: &DeviceInfo,
        storage: Storage,
        precision: Precision,
        is_refined: bool,
    ) -> Vec<Self> {
        let words = precision.real_bytes() / 4;
        let tuning = |&(lanes, group, rows): &(usize, usize, usize)| Self {
            lanes: lanes.div_ceil(words),
            group: group.min(device.largest_work_group),
            rows,
        };
        let listed = storage.scheme().tunings(device.is_cpu(), precision, is_refined);
        let mut all = Vec::from_iter(listed.iter().map(tuning));
        // Several lanes take nearly all the registers of a work-item on AMD's GPUs.
        if !device.is_cpu() && !device.is_nvidia() && all.iter().all(|own| own.lanes > 1) {
            all.push(Self { lanes: 1, ..all[0] });
        }
        all
    }

    /// A tuning with half the work-group, if that is possible.
    fn halved(&self) -> Option<Self> {
        let is_wide = self.group > 4 * self.rows * self.rows;
        let rows = if is_wide { self.rows } else { self.rows.div_ceil(2) };
        (self.group > 1).then_some(Self { group: self.group / 2, rows, ..*self })
    }
}

impl PopulationFormat {
    pub fn with_tuning(&self, tuning: Tuning) -> Self {
        Self { layout: Layout { tuning, ..self.layout.clone() }, ..*self }
    }

    /// Refuses a tuning that the device cannot run.
    pub fn check_tuning(&self, device: &DeviceInfo) -> Result<()> {
        let (Tuning { lanes, group, .. }, most) = (self.layout.tuning, device.largest_work_group);
        require!([1, 2, 4, 8, 16].contains(&lanes), "a work-item has 1, 2, 4, 8 or 16 lanes");
        require!(
            self.layout.tiles.is_none() || lanes <= WIDEST_TILE,
            "on a sparse grid a work-item has at most {WIDEST_TILE} lanes"
        );
        require!((1..=most).contains(&group), "a work-group has from 1 to {most} items");
        self.scheme().check_tuning(&self.layout, device)
    }

    /// The usual tuning, made small enough for the device, and then the other candidates that fit.
    pub fn fitting_tunings(&self, device: &DeviceInfo) -> Vec<Tuning> {
        let fits = |&tuning: &Tuning| self.with_tuning(tuning).check_tuning(device).is_ok();
        let Layout { precision, frame, .. } = self.layout;
        let mut all = Tuning::candidates(device, self.storage, precision, frame.is_some());
        let is_small = self.layout.subdomain.cells.len() <= MOST_CELLS_FOR_ONE_LANE;
        if is_small && !device.is_cpu() && precision != Precision::F16 {
            all[0].lanes = 1;
        }
        let usual = std::iter::successors(Some(all[0]), Tuning::halved).find(fits);
        [usual.unwrap_or(all[0])].into_iter().chain(all[1..].iter().copied().filter(fits)).collect()
    }

    /// The format with a smaller tile, if the bulk's kernel has one compiled in that exceeds its own
    /// limits. The lanes stay, so the memory is laid out as before.
    pub fn narrowed_for(&self, program: &Program, kernel: &str) -> Result<Option<Self>> {
        let limits = program.limits(kernel)?;
        let Err(refusal) = self.scheme().check_tuning(&self.layout, &limits) else {
            return Ok(None);
        };
        let smaller = std::iter::successors(self.layout.tuning.halved(), Tuning::halved);
        let mut formats = smaller.map(|tuning| self.with_tuning(tuning));
        formats.find(|own| own.check_tuning(&limits).is_ok()).map(Some).ok_or(refusal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::{Device, Narrowing};

    #[test]
    fn the_trial_tries_one_lane_on_other_gpus_than_nvidias() {
        let gpu = Narrowing { is_gpu: true, ..Narrowing::NONE };
        let mut info = gpu.open(&Device::preferred().unwrap()).unwrap().info().clone();
        for (platform, least) in [("AMD Accelerated Parallel Processing", 1), ("NVIDIA CUDA", 2)] {
            info.platform = platform.to_owned();
            let all = Tuning::candidates(&info, Storage::InPlace, Precision::F32, false);
            assert_eq!(all.iter().map(|own| own.lanes).min(), Some(least), "{platform}");
        }
    }
}
