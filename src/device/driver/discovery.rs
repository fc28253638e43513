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
    /// The number of compute units. Their size differs between makers.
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
    /// The maximum number of work-items along each axis of a work-group.
    pub(in crate::device) longest_sides: [usize; 3],
    /// No kernel's own limit of work-items exceeds this.
    pub(in crate::device) largest_kernel_group: usize,
    pub(in crate::device) shares_host_memory: bool,
    pub(in crate::device) clock_mhz: u64,
    pub(in crate::device) vendor: String,
    pub(in crate::device) vendor_id: u64,
    pub(in crate::device) platform_index: usize,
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
    let platforms = core::get_platform_ids().map_err(failure("listing platforms"))?;
    for (platform_index, platform) in platforms.into_iter().enumerate() {
        let name = core::get_platform_info(platform, PlatformInfo::Name);
        let is_pocl = name.is_ok_and(|name| name.to_string() == pocl::PLATFORM);
        has_pocl |= is_pocl;
        if is_pocl && pocl::would_abort() {
            continue;
        }
        // A driver whose hardware is absent returns an error, which means that it has no devices.
        for id in core::get_device_ids(platform, None, None).unwrap_or_default() {
            let info = describe(devices.len(), (platform_index, platform), id);
            devices.push(info.map_err(failure("asking a device for its properties"))?);
        }
    }
    if devices.is_empty() && has_pocl { Err(pocl::why_no_device()) } else { Ok(devices) }
}

fn describe(
    index: usize,
    (platform_index, platform_id): (usize, PlatformId),
    id: DeviceId,
) -> core::Result<DeviceInfo> {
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
    let sides: Vec<usize> = bytemuck::pod_collect_to_vec(&raw(Query::MaxWorkItemSizes)?);
    Ok(DeviceInfo {
        longest_sides: [0, 1, 2].map(|k| sides.get(k).map_or(1, |&side| side.max(1))),
        largest_kernel_group: usize::MAX,
        vendor: text(Query::Vendor)?,
        vendor_id: number(Query::VendorId)?,
        platform_index,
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
