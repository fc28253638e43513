//! Lets a device stand in for a smaller one, so that tests reach the limits of other makers' devices.

use super::{Device, DeviceInfo, DeviceKind};
use crate::error::Result;

/// Limits that apply where they are lower than a device's own.
#[derive(Clone, Copy, Debug)]
pub struct Narrowing {
    /// The work-items of a work-group.
    pub work_group: usize,
    /// The work-items of a work-group along each axis.
    pub sides: [usize; 3],
    /// The work-items of a work-group that the compiler allows each kernel.
    pub kernel_group: usize,
    /// The local memory of a work-group in bytes.
    pub local_memory: u64,
    /// Whether it keeps double precision.
    pub has_f64: bool,
    /// Whether even a CPU gets the launches of a GPU.
    pub is_gpu: bool,
}

impl Narrowing {
    /// No further limits.
    pub const NONE: Self = Self {
        work_group: usize::MAX,
        sides: [usize::MAX; 3],
        kernel_group: usize::MAX,
        local_memory: u64::MAX,
        has_f64: true,
        is_gpu: false,
    };

    /// Opens the same device anew with these limits.
    pub fn open(&self, device: &Device) -> Result<Device> {
        let own = device.info().clone();
        Device::with_info(DeviceInfo {
            largest_work_group: own.largest_work_group.min(self.work_group),
            longest_sides: [0, 1, 2].map(|k| own.longest_sides[k].min(self.sides[k])),
            largest_kernel_group: own.largest_kernel_group.min(self.kernel_group),
            local_memory: own.local_memory.min(self.local_memory),
            has_f64: own.has_f64 && self.has_f64,
            kind: if self.is_gpu { DeviceKind::Gpu } else { own.kind },
            ..own
        })
    }
}
