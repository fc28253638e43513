//! What differs between the makers of devices and of their drivers.

use super::{DeviceInfo, DeviceKind, pocl};

/// The platforms that drive other makers' cards.
const GENERAL_PLATFORMS: [&str; 5] = ["rusticl", "Clover", "OpenCLOn12", "clvk", pocl::PLATFORM];
/// So many of Intel's execution units have the 128 lanes of one of NVIDIA's multiprocessors.
const INTEL_UNITS: usize = 16;

impl DeviceInfo {
    /// Only NVIDIA's own driver takes a limit of registers, and lets the lanes of a warp vote.
    pub(crate) fn is_nvidia(&self) -> bool {
        self.platform.contains("NVIDIA")
    }

    /// The compute units in a size that compares across makers: each holds about a thousand
    /// work-items of a GPU, or is a core of a CPU. Intel's driver counts much smaller units.
    pub(crate) fn multiprocessors(&self) -> usize {
        let is_intel = self.vendor.contains("Intel") && self.has_makers_driver();
        let units = if is_intel && self.kind == DeviceKind::Gpu { INTEL_UNITS } else { 1 };
        self.compute_units.div_ceil(units)
    }

    /// Compiler options that this driver needs for a source. pocl 7 declares the functions of images
    /// only under a macro of OpenCL C 3.0.
    pub(in crate::device) fn options_for(&self, source: &str) -> &'static str {
        let has_images = self.platform == pocl::PLATFORM && self.largest_images.is_some();
        let uses_images =
            ["read_image", "write_image", "get_image_"].map(|own| source.contains(own));
        if has_images && uses_images.contains(&true) { " -D__opencl_c_images=1" } else { "" }
    }

    pub(super) fn has_makers_driver(&self) -> bool {
        !GENERAL_PLATFORMS.contains(&self.platform.as_str())
    }

    /// Intel's runtime for CPUs may bring an emulator of FPGAs, which calls itself an accelerator.
    pub(super) fn is_emulator(&self) -> bool {
        self.platform.contains("Emulation")
    }
}
