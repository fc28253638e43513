//! The tunings that suit a device.

use super::tiles::WIDEST_TILE;
use super::{Layout, PopulationFormat, Precision, Storage, Tuning};
use crate::device::DeviceInfo;
use crate::error::{Result, require};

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
        storage
            .scheme()
            .tunings(device.is_cpu(), precision, is_refined)
            .iter()
            .map(tuning)
            .collect()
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
        let all = Tuning::candidates(device, self.storage, precision, frame.is_some());
        let usual = std::iter::successors(Some(all[0]), Tuning::halved).find(fits);
        [usual.unwrap_or(all[0])].into_iter().chain(all[1..].iter().copied().filter(fits)).collect()
    }
}
