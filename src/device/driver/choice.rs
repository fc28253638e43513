//! Chooses among the devices when the user names none.

use std::cmp::Reverse;

use super::{DeviceInfo, DeviceKind};

/// Prefers a GPU to a CPU, a discrete GPU to an integrated one, and then the largest. Makers mean
/// different things by a compute unit, so GPUs are compared by their memory.
pub(in crate::device) fn best(devices: &[DeviceInfo]) -> Option<usize> {
    let rank = |d: &&DeviceInfo| {
        let memory = if d.is_cpu() { 0 } else { d.memory >> 30 };
        (class(d), memory, d.multiprocessors() as u64 * d.clock_mhz, d.memory)
    };
    eligible(devices).rev().max_by_key(rank).map(|device| device.index)
}

/// The devices of the same class as device `of`, including that device.
pub(in crate::device) fn peers(devices: &[DeviceInfo], of: usize) -> Vec<usize> {
    let is_peer = |d: &&DeviceInfo| class(d) == class(&devices[of]) && !d.is_cpu();
    eligible(devices).filter(|d| d.index == of || is_peer(d)).map(|d| d.index).collect()
}

fn class(device: &DeviceInfo) -> (DeviceKind, bool) {
    (device.kind, !device.shares_host_memory)
}

/// Leaves out emulators, and the second listing of a card that two drivers offer. Many drivers do
/// not say which card a device is, so each maker's cards are taken from one driver: the maker's own
/// if it is there, and otherwise the first.
fn eligible(devices: &[DeviceInfo]) -> impl DoubleEndedIterator<Item = &DeviceInfo> {
    let driver = |d: &DeviceInfo| (d.has_makers_driver(), Reverse(d.platform_index));
    devices.iter().filter(move |&own| {
        let is_alike = |d: &&DeviceInfo| d.vendor_id == own.vendor_id && class(d) == class(own);
        let is_second = devices.iter().filter(is_alike).any(|d| driver(d) > driver(own));
        !own.is_emulator() && (own.kind != DeviceKind::Gpu || !is_second)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::list;

    const NVIDIA: (&str, u64) = ("NVIDIA CUDA", 0x10de);
    const AMD: (&str, u64) = ("AMD Accelerated Parallel Processing", 0x1002);
    const INTEL: (&str, u64) = ("Intel(R) OpenCL Graphics", 0x8086);

    fn card((platform, vendor_id): (&str, u64), compute_units: usize, gib: u64) -> DeviceInfo {
        DeviceInfo {
            platform: platform.to_owned(),
            vendor: if vendor_id == INTEL.1 { "Intel(R) Corporation" } else { "" }.to_owned(),
            vendor_id,
            kind: DeviceKind::Gpu,
            shares_host_memory: false,
            compute_units,
            memory: gib << 30,
            clock_mhz: 1000,
            ..list().unwrap()[0].clone()
        }
    }

    fn cpu() -> DeviceInfo {
        let own = card(("Intel(R) OpenCL", INTEL.1), 256, 512);
        DeviceInfo { kind: DeviceKind::Cpu, shares_host_memory: true, ..own }
    }

    /// The best of these devices with its peers.
    fn chosen(devices: &[DeviceInfo]) -> Option<(usize, Vec<usize>)> {
        let number = |(index, own): (usize, &DeviceInfo)| DeviceInfo {
            index,
            platform_index: devices.iter().position(|d| d.platform == own.platform).unwrap(),
            ..own.clone()
        };
        let devices = Vec::from_iter(devices.iter().enumerate().map(number));
        best(&devices).map(|index| (index, peers(&devices, index)))
    }

    #[test]
    fn a_discrete_gpu_is_preferred_to_the_cpu_and_the_integrated_gpu_listed_before_it() {
        let integrated = DeviceInfo { shares_host_memory: true, ..card(INTEL, 96, 26) };
        let [small, large] = [20, 40].map(|units| card(NVIDIA, units, 8));
        let devices = [cpu(), integrated, small, large.clone(), large];
        assert_eq!(chosen(&devices), Some((3, vec![2, 3, 4])));
        assert_eq!(chosen(&devices[..2]), Some((1, vec![1])));
        assert_eq!(chosen(&[cpu(), cpu()]), Some((0, vec![0])));
    }

    #[test]
    fn many_small_compute_units_do_not_make_a_large_card() {
        assert_eq!(card(INTEL, 96, 4).multiprocessors(), 6);
        assert_eq!(card(("rusticl", INTEL.1), 6, 4).multiprocessors(), 6);
        assert_eq!(card(NVIDIA, 132, 80).multiprocessors(), 132);
        assert_eq!(cpu().multiprocessors(), 256);
        assert_eq!(chosen(&[card(INTEL, 512, 16), card(AMD, 48, 24)]).unwrap().0, 1);
        assert_eq!(chosen(&[card(INTEL, 128, 8), card(NVIDIA, 46, 8)]).unwrap().0, 1);
    }

    #[test]
    fn a_card_under_two_drivers_counts_once() {
        let [mesa, own] = [("rusticl", AMD.1), AMD].map(|driver| card(driver, 60, 16));
        let devices = [mesa.clone(), mesa, own.clone(), own, card(("rusticl", NVIDIA.1), 20, 8)];
        assert_eq!(chosen(&devices), Some((2, vec![2, 3, 4])));
        assert_eq!(chosen(&devices[..2]), Some((0, vec![0, 1])));
    }

    #[test]
    fn an_fpga_emulator_is_never_the_default() {
        let platform = "Intel(R) FPGA Emulation Platform for OpenCL(TM)".to_owned();
        let emulator = DeviceInfo { kind: DeviceKind::Accelerator, platform, ..cpu() };
        assert_eq!(chosen(&[emulator.clone(), cpu()]), Some((1, vec![1])));
        assert_eq!(chosen(&[emulator]), None);
    }
}
