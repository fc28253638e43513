//! Compiles source, or finds that it has been compiled before.

use std::ffi::CString;
use std::fmt;
use std::sync::Arc;

use ocl::core::{self, ProgramBuildInfo, ProgramBuildInfoResult};

use super::cache::Entry;
use super::signature::{self, Signatures};
use super::{Device, Source, failure, lock};
use crate::error::{Error, Result, invalid, require};

/// Further compiler options, such as `-cl-nv-verbose`. Setting it prints the compiler's log.
const EXTRA_OPTIONS: &str = "SCHLIEREN_BUILD_OPTIONS";

/// Compiled kernels on one device. Clones share them.
#[derive(Clone)]
pub struct Program {
    pub(super) device: Device,
    pub(super) built: Arc<Built>,
}

pub(super) struct Built {
    pub handle: core::Program,
    pub signatures: Signatures,
    pub source: Source,
    from_disk: bool,
}

impl Program {
    /// Compiles the source, unless this device or its [cache](Device::set_cache) has the result.
    pub fn build(device: &Device, source: &Source) -> Result<Self> {
        require!(
            !source.options.iter().any(|option| option.trim_start().starts_with("-I")),
            "the cache cannot see what `-I` finds; use `Source::include_folder`"
        );
        let extra = std::env::var(EXTRA_OPTIONS).unwrap_or_default();
        // pocl prints a count of its warnings, which is noise to anyone who has not asked for the log.
        let options = if extra.is_empty() { "-w" } else { &extra };
        let options =
            format!("-cl-std=CL1.2 -cl-kernel-arg-info {options} {}", source.options.join(" "));
        let key = format!("{options}\n{}", source.text);
        if let Some(built) = lock(&device.0.programs).get(&key) {
            return Ok(Self { device: device.clone(), built: built.clone() });
        }

        let entry = Entry::of(device, &key).filter(|_| extra.is_empty());
        let stored = entry.as_ref().and_then(|entry| load(device, entry, &options));
        let from_disk = stored.is_some();
        let (handle, signatures) =
            stored.map_or_else(|| compile(device, source, &options, !extra.is_empty()), Ok)?;
        if let Some(entry) = entry.filter(|_| !from_disk) {
            entry.write(&handle, &signatures);
        }
        let built = Arc::new(Built { handle, signatures, source: source.clone(), from_disk });
        Ok(Self {
            device: device.clone(),
            built: lock(&device.0.programs).entry(key).or_insert(built).clone(),
        })
    }

    /// The device that it is for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Whether it came from the cache on the disk, and not from the compiler.
    pub fn is_from_cache(&self) -> bool {
        self.built.from_disk
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.device.info())
    }
}

fn terminated(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| invalid!("a kernel holds a NUL"))
}

fn load(device: &Device, entry: &Entry, options: &str) -> Option<(core::Program, Signatures)> {
    let (binary, signatures) = entry.read()?;
    let program =
        core::create_program_with_binary(&device.0.context, &[device.info().id], &[&binary])
            .ok()?;
    link(device, &program, options).ok().map(|_| (program, signatures))
}

fn compile(
    device: &Device,
    source: &Source,
    options: &str,
    tell: bool,
) -> Result<(core::Program, Signatures)> {
    let program = core::create_program_with_source(&device.0.context, &[terminated(&source.text)?])
        .map_err(failure("reading kernel source"))?;
    let log = link(device, &program, options).map_err(|error| match error {
        Error::Build(log) if log.contains("too much shared data") => Error::Memory(format!(
            "a kernel declares more local memory than a work-group has:\n{log}"
        )),
        Error::Build(log) => Error::Build(source.with_file_names(&log)),
        other => other,
    })?;
    if tell && !log.is_empty() {
        eprintln!("{}", source.with_file_names(&log));
    }
    signature::of_kernels(&program, device).map(|signatures| (program, signatures))
}

/// Returns the compiler's log.
fn link(device: &Device, program: &core::Program, options: &str) -> Result<String> {
    let id = device.info().id;
    let outcome = core::build_program(program, Some(&[id]), &terminated(options)?, None, None);
    let log = match core::get_program_build_info(program, id, ProgramBuildInfo::BuildLog) {
        Ok(ProgramBuildInfoResult::BuildLog(log)) => log.trim().to_owned(),
        _ => String::new(),
    };
    // The `ocl` crate takes a failed build with an empty log for a success.
    let built = matches!(
        core::get_program_build_info(program, id, ProgramBuildInfo::BuildStatus),
        Ok(ProgramBuildInfoResult::BuildStatus(core::ProgramBuildStatus::Success))
    );
    match outcome {
        Ok(()) if built => Ok(log),
        Err(error) if log.is_empty() => Err(Error::Build(error.to_string())),
        _ if log.is_empty() => {
            Err(Error::Build(format!("the compiler gave no reason; its options were {options}")))
        }
        _ => Err(Error::Build(log)),
    }
}
