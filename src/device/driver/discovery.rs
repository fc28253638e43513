//! Lists the devices of every OpenCL platform.

use std::sync::OnceLock;
use std::{env, fmt, ptr};

use ocl::core::{self, DeviceId, DeviceInfo as Query, PlatformId, PlatformInfo};

use super::pocl;
use super::status::failure;
use crate::error::{Error, Result};
use crate::text;

/// Khronos' loader cuts this list short as it reads it, which would hide all drivers but the first
/// from child processes.
const DRIVERS_VARIABLE: &str = "OCL_ICD_FILENAMES";

/// The class of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DeviceKind {
    /// The host's processor.
    Cpu,
    /// Anything that is neither a CPU nor a GPU.
    Accelerator,
    /// A graphics processor.
    Gpu,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "CPU",
            Self::Accelerator => "accelerator",
            Self::Gpu => "GPU",
        })
    }
}

/// The identity, the limits and the capabilities of a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The index in [`list`].
    pub index: usize,
    /// The name that the driver reports.
    pub name: String,
    /// The name of the OpenCL platform.
    pub platform: String,
    /// The version of the driver.
    pub driver: String,
    /// Whether it is a CPU, a GPU or another accelerator.
    pub kind: DeviceKind,
    /// Global memory in bytes.
    pub memory: u64,
    /// The size of the largest single buffer in bytes.
    pub largest_buffer: u64,
    /// The number of cores or multiprocessors.
    pub compute_units: usize,
    /// The maximum number of work-items in a work-group.
    pub largest_work_group: usize,
    /// Whether it supports double precision.
    pub has_f64: bool,
    /// The local memory of one work-group in bytes.
    pub local_memory: u64,
    /// The size of the largest `constant` argument in bytes.
    pub constant_memory: u64,
    /// Whether kernels may write to an `image3d_t`.
    pub writes_3d_images: bool,
    pub(in crate::device) largest_images: Option<ImageLimits>,
    shares_host_memory: bool,
    clock_mhz: u64,
    pub(in crate::device) id: DeviceId,
    pub(in crate::device) platform_id: PlatformId,
}

/// The largest size of each kind of image, in texels.
#[derive(Clone, Copy, Debug)]
pub(in crate::device) struct ImageLimits {
    pub over_buffer: usize,
    pub plane: [usize; 2],
    pub layers: usize,
    pub volume: [usize; 3],
}

impl DeviceInfo {
    /// Whether the device is the host's CPU, which needs other launch sizes than a GPU.
    pub fn is_cpu(&self) -> bool {
        self.kind == DeviceKind::Cpu
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, name, kind, platform, .. } = self;
        write!(f, "{index}: {name} ({kind}, {}, {platform})", text::bytes(self.memory as f64))
    }
}

/// Every device of every platform, or [`Error::NoDevice`].
pub fn list() -> Result<Vec<DeviceInfo>> {
    // Drivers crash when several threads make their first query at once.
    static DEVICES: OnceLock<Result<Vec<DeviceInfo>, String>> = OnceLock::new();
    match DEVICES.get_or_init(|| enumerate().map_err(|error| error.to_string())) {
        Ok(devices) if devices.is_empty() => Err(Error::NoDevice),
        Ok(devices) => Ok(devices.clone()),
        Err(message) => Err(Error::Device(message.clone())),
    }
}

/// Chooses a device. It prefers a GPU to a CPU, a discrete GPU to an integrated one, and then the
/// most powerful.
pub(in crate::device) fn best(devices: &[DeviceInfo]) -> Option<usize> {
    let rank = |d: &&DeviceInfo| {
        (d.kind, !d.shares_host_memory, d.compute_units as u64 * d.clock_mhz, d.memory)
    };
    devices.iter().rev().max_by_key(rank).map(|device| device.index)
}

/// The devices of the same class as device `of`, including that device.
pub(in crate::device) fn peers(devices: &[DeviceInfo], of: usize) -> Vec<usize> {
    let class = |d: &DeviceInfo| (d.kind, d.shares_host_memory, d.is_cpu().then_some(d.index));
    devices.iter().filter(|d| class(d) == class(&devices[of])).map(|d| d.index).collect()
}

fn enumerate() -> Result<Vec<DeviceInfo>> {
    #[cfg(all(feature = "load-opencl", target_os = "linux"))]
    super::loader::load()?;
    let (mut count, drivers) = (0, env::var_os(DRIVERS_VARIABLE));
    // SAFETY: with a list of length zero, the call only writes the number of platforms.
    let status = unsafe { ocl::ffi::clGetPlatformIDs(0, ptr::null_mut(), &mut count) };
    if let Some(drivers) = drivers.filter(|own| Some(own) != env::var_os(DRIVERS_VARIABLE).as_ref())
    {
        // SAFETY: the variable exists, so this replaces one pointer and frees nothing.
        unsafe { env::set_var(DRIVERS_VARIABLE, drivers) };
    }
    let mut devices = Vec::new();
    if status != 0 || count == 0 {
        return Ok(devices);
    }
    let mut has_pocl = false;
    for platform in core::get_platform_ids().map_err(failure("listing platforms"))? {
        let name = core::get_platform_info(platform, PlatformInfo::Name);
        let is_pocl = name.is_ok_and(|name| name.to_string() == pocl::PLATFORM);
        has_pocl |= is_pocl;
        if is_pocl && pocl::would_abort() {
            continue;
        }
        // A driver whose hardware is absent returns an error, which means that it has no devices.
        for id in core::get_device_ids(platform, None, None).unwrap_or_default() {
            let info = describe(devices.len(), platform, id);
            devices.push(info.map_err(failure("asking a device for its properties"))?);
        }
    }
    if devices.is_empty() && has_pocl { Err(pocl::why_no_device()) } else { Ok(devices) }
}

fn describe(index: usize, platform_id: PlatformId, id: DeviceId) -> core::Result<DeviceInfo> {
    let raw = |query: Query| core::get_device_info_raw(id, query as u32);
    let text = |query| {
        raw(query).map(|b| String::from_utf8_lossy(&b).trim_matches(['\0', ' ']).to_owned())
    };
    let number = |query| {
        raw(query).map(|bytes| match bytes.len() {
            4 => bytemuck::pod_read_unaligned::<u32>(&bytes).into(),
            8 => bytemuck::pod_read_unaligned::<u64>(&bytes),
            _ => 0,
        })
    };
    let class = core::DeviceType::from_bits_truncate(number(Query::Type)?);
    // A simulator reports every device type at once, and is as slow as a CPU.
    let kind = if class.contains(core::DeviceType::CPU) {
        DeviceKind::Cpu
    } else if class.contains(core::DeviceType::GPU) {
        DeviceKind::Gpu
    } else {
        DeviceKind::Accelerator
    };
    let texels = |query| number(query).unwrap_or(0) as usize;
    let images = ImageLimits {
        over_buffer: texels(Query::ImageMaxBufferSize),
        plane: [Query::Image2dMaxWidth, Query::Image2dMaxHeight].map(texels),
        layers: texels(Query::ImageMaxArraySize),
        volume: [Query::Image3dMaxWidth, Query::Image3dMaxHeight, Query::Image3dMaxDepth]
            .map(texels),
    };
    Ok(DeviceInfo {
        local_memory: number(Query::LocalMemSize)?,
        constant_memory: number(Query::MaxConstantBufferSize)?,
        writes_3d_images: text(Query::Extensions)?.contains("cl_khr_3d_image_writes"),
        largest_images: (number(Query::ImageSupport)? != 0).then_some(images),
        index,
        name: text(Query::Name)?,
        platform: core::get_platform_info(platform_id, PlatformInfo::Name)?.to_string(),
        driver: text(Query::DriverVersion)?,
        kind,
        memory: number(Query::GlobalMemSize)?,
        largest_buffer: number(Query::MaxMemAllocSize)?,
        compute_units: number(Query::MaxComputeUnits)?.max(1) as usize,
        largest_work_group: number(Query::MaxWorkGroupSize)?.max(1) as usize,
        has_f64: text(Query::Extensions)?.contains("cl_khr_fp64"),
        shares_host_memory: number(Query::HostUnifiedMemory)? != 0,
        clock_mhz: number(Query::MaxClockFrequency)?,
        id,
        platform_id,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discrete_gpu_is_preferred_to_the_cpu_and_the_integrated_gpu_listed_before_it() {
        let like = |index, kind, shares_host_memory, compute_units| DeviceInfo {
            index,
            kind,
            shares_host_memory,
            compute_units,
            clock_mhz: 1000,
            ..list().unwrap()[0].clone()
        };
        let devices = [
            like(0, DeviceKind::Cpu, true, 256),
            like(1, DeviceKind::Gpu, true, 96),
            like(2, DeviceKind::Gpu, false, 20),
            like(3, DeviceKind::Gpu, false, 40),
            like(4, DeviceKind::Gpu, false, 40),
        ];
        assert_eq!(best(&devices), Some(3));
        assert_eq!(best(&devices[..2]), Some(1));
        assert_eq!(best(&devices[..1]), Some(0));
    }
}
