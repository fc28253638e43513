//! Compiles programs, or takes them from the cache.

use std::ffi::CString;
use std::fmt;
use std::sync::Arc;

use ocl::core::{self, ProgramBuildInfo, ProgramBuildInfoResult};

use super::cache::{CompiledProgram, Entry};
use super::driver::failure;
use super::signature::{self, Parameter, Signature, Signatures};
use super::{Device, DeviceInfo, Source};
use crate::error::{Error, Result, invalid, require, suggestion};

/// The environment variable with extra compiler options, such as `-cl-nv-verbose`. Setting it also
/// prints the compiler's log.
const EXTRA_OPTIONS: &str = "SCHLIEREN_BUILD_OPTIONS";

/// Compiled kernels on one device. Clones share them.
#[derive(Clone)]
pub struct Program {
    pub(super) device: Device,
    pub(super) compiled: Arc<CompiledProgram>,
}

impl Program {
    /// Compiles the source, unless this device or its [cache](Device::set_cache) has the result.
    pub fn build(device: &Device, source: &Source) -> Result<Self> {
        require!(
            !source.options.iter().any(|option| option.trim_start().starts_with("-I")),
            "the program cache cannot track the files that `-I` finds; use `Source::include_folder`"
        );
        let extra = std::env::var(EXTRA_OPTIONS).unwrap_or_default();
        // pocl prints a count of its warnings, which is noise to anyone who has not asked for the log.
        let options = if extra.is_empty() { "-w" } else { &extra };
        let options =
            format!("-cl-std=CL1.2 -cl-kernel-arg-info {options} {}", source.options.join(" "));
        let key = format!("{options}\n{}", source.text);
        if let Some(compiled) = device.0.cache.get(&key) {
            return Ok(Self { device: device.clone(), compiled });
        }

        let options = options + device.info().options_for(&source.text);
        let entry = device.0.cache.entry(&key).filter(|_| extra.is_empty());
        let stored = entry.as_ref().and_then(|entry| load(device, entry, &options));
        let from_disk = stored.is_some();
        let (handle, signatures) =
            stored.map_or_else(|| compile(device, source, &options, !extra.is_empty()), Ok)?;
        if let Some(entry) = entry.filter(|_| !from_disk) {
            entry.write(&handle, &signatures);
        }
        let compiled = CompiledProgram { handle, signatures, source: source.clone(), from_disk };
        Ok(Self { device: device.clone(), compiled: device.0.cache.insert(key, compiled) })
    }

    /// The device that the program was built for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Whether the program was loaded from the disk cache rather than compiled.
    pub fn is_from_cache(&self) -> bool {
        self.compiled.from_disk
    }

    pub(super) fn signature(&self, kernel: &str) -> Result<&Signature> {
        let all = &self.compiled.signatures;
        let hint = || suggestion(kernel, &all.keys().collect::<Vec<_>>());
        all.get(kernel).ok_or_else(|| invalid!("the program has no kernel `{kernel}`; {}", hint()))
    }

    pub(crate) fn parameters(&self, kernel: &str) -> Result<&[Parameter]> {
        Ok(&self.signature(kernel)?.parameters)
    }

    /// The most work-items in a group of this kernel, whose registers may lower the device's limit.
    pub(super) fn largest_group(&self, kernel: &str) -> Result<usize> {
        let (info, own) = (self.device.info(), self.signature(kernel)?.largest_group);
        // NVIDIA's driver says 256 for every kernel, and launches as many as the registers allow.
        // The crate's larger groups there have a limit of registers that lets them fit.
        let own = if info.is_nvidia() { usize::MAX } else { own.max(1) };
        Ok(own.min(info.largest_work_group).min(info.largest_kernel_group))
    }

    /// The device's limits as they apply to this kernel, in groups along one axis.
    pub(crate) fn limits(&self, kernel: &str) -> Result<DeviceInfo> {
        let info = self.device.info().clone();
        let largest_work_group = self.largest_group(kernel)?.min(info.longest_sides[0]);
        Ok(DeviceInfo { largest_work_group, ..info })
    }
}

impl Source {
    /// Limits the registers of a work-item, if the device's compiler has an option for that.
    pub(crate) fn registers(self, device: &Device, most: usize) -> Self {
        match device.info().is_nvidia() {
            true => self.option(&format!("-cl-nv-maxrregcount={most}")),
            false => self,
        }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.device.info())
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| invalid!("a kernel's source or options contain a NUL character"))
}

fn load(device: &Device, entry: &Entry, options: &str) -> Option<(core::Program, Signatures)> {
    let (binary, signatures) = entry.read()?;
    let program =
        core::create_program_with_binary(&device.0.context, &[device.info().id], &[&binary])
            .ok()?;
    build(device, &program, options).ok().map(|_| (program, signatures))
}

fn compile(
    device: &Device,
    source: &Source,
    options: &str,
    print_log: bool,
) -> Result<(core::Program, Signatures)> {
    let program = core::create_program_with_source(&device.0.context, &[c_string(&source.text)?])
        .map_err(failure("reading kernel source"))?;
    let log = build(device, &program, options).map_err(|error| match error {
        Error::Build(log) if log.contains("too much shared data") => Error::Memory(format!(
            "a kernel declares more local memory than a work-group has:\n{log}"
        )),
        Error::Build(log) => Error::Build(source.with_file_names(&log)),
        other => other,
    })?;
    if print_log && !log.is_empty() {
        eprintln!("{}", source.with_file_names(&log));
    }
    signature::of_kernels(&program, device.info().id).map(|signatures| (program, signatures))
}

/// Builds a program, and returns the compiler's log.
fn build(device: &Device, program: &core::Program, options: &str) -> Result<String> {
    let id = device.info().id;
    let outcome = core::build_program(program, Some(&[id]), &c_string(options)?, None, None);
    let log = match core::get_program_build_info(program, id, ProgramBuildInfo::BuildLog) {
        Ok(ProgramBuildInfoResult::BuildLog(log)) => log.trim().to_owned(),
        _ => String::new(),
    };
    // The `ocl` crate mistakes a failed build with an empty log for a success.
    let succeeded = matches!(
        core::get_program_build_info(program, id, ProgramBuildInfo::BuildStatus),
        Ok(ProgramBuildInfoResult::BuildStatus(core::ProgramBuildStatus::Success))
    );
    match outcome {
        Ok(()) if succeeded => Ok(log),
        Err(error) if log.is_empty() => Err(Error::Build(error.to_string())),
        _ if log.is_empty() => {
            Err(Error::Build(format!("the compiler gave no reason; its options were {options}")))
        }
        _ => Err(Error::Build(log)),
    }
}
