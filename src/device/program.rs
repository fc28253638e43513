//! Kernel source, put together from `.cl` files and a generated prelude, and compiled.

use std::ffi::CString;
use std::fmt::{self, Display, Write};

use ocl::core::{self, ProgramBuildInfo, ProgramBuildInfoResult};

use super::{Device, failure, lock};
use crate::error::{Error, Result, invalid};

/// Further compiler options, such as `-cl-nv-verbose`. Setting it prints the compiler's log.
const EXTRA_OPTIONS: &str = "SCHLIEREN_BUILD_OPTIONS";

/// The name and text of a file under `cl/`, for [`Source::file`].
macro_rules! embedded {
    ($path:literal) => {
        (concat!("cl/", $path), include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/cl/", $path)))
    };
}
pub(crate) use embedded;

/// OpenCL C 1.2 source that remembers which file each line came from.
///
/// Contraction is off, so only an explicit `fma` fuses and no result depends on how the compiler
/// shapes the work.
#[derive(Clone, Debug)]
pub struct Source(String);

impl Source {
    /// An empty source.
    pub fn new() -> Self {
        Self("#line 1 \"prelude\"\n#pragma OPENCL FP_CONTRACT OFF\n".to_owned())
    }

    /// Appends `#define name value`.
    #[must_use]
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        let _ = writeln!(self.0, "#define {name} {value}");
        self
    }

    /// Appends a definition as 1 or 0, for `#if`.
    #[must_use]
    pub fn switch(self, name: &str, on: bool) -> Self {
        self.define(name, u8::from(on))
    }

    /// Appends a `(name, text)`. Build errors give that name and the line within the text.
    #[must_use]
    pub fn file(mut self, (name, text): (&str, &str)) -> Self {
        let name = name.replace('\\', "/").replace(['"', '\n', '\r'], "_");
        let _ = writeln!(self.0, "#line 1 \"{name}\"\n{text}\n#line 1 \"prelude\"");
        self
    }
}

impl Default for Source {
    fn default() -> Self {
        Self::new()
    }
}

/// Compiled kernels on one device.
#[derive(Clone)]
pub struct Program {
    pub(super) device: Device,
    pub(super) handle: core::Program,
}

impl Program {
    /// Compiles the source, unless this device has done so before.
    pub fn build(device: &Device, source: &Source) -> Result<Self> {
        let known = lock(&device.0.programs).get(&source.0).cloned();
        let handle = known.map_or_else(|| compile(device, &source.0), Ok)?;
        lock(&device.0.programs).entry(source.0.clone()).or_insert_with(|| handle.clone());
        Ok(Self { device: device.clone(), handle })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.device.info())
    }
}

fn compile(device: &Device, source: &str) -> Result<core::Program> {
    let extra = std::env::var(EXTRA_OPTIONS).unwrap_or_default();
    let terminated = |text: &str| CString::new(text).map_err(|_| invalid!("a kernel holds a NUL"));
    // pocl prints a count of its warnings, which is noise to anyone who has not asked for the log.
    let options = if extra.is_empty() { "-w" } else { &extra };
    let options = terminated(&format!("-cl-std=CL1.2 {options}"))?;
    let program = core::create_program_with_source(&device.0.context, &[terminated(source)?])
        .map_err(failure("reading kernel source"))?;
    let id = device.info().id;
    let outcome = core::build_program(&program, Some(&[id]), &options, None, None);
    let log = match core::get_program_build_info(&program, id, ProgramBuildInfo::BuildLog) {
        Ok(ProgramBuildInfoResult::BuildLog(log)) => with_file_names(log.trim(), source),
        _ => String::new(),
    };
    // The `ocl` crate takes a failed build with an empty log for a success.
    let built = matches!(
        core::get_program_build_info(&program, id, ProgramBuildInfo::BuildStatus),
        Ok(ProgramBuildInfoResult::BuildStatus(core::ProgramBuildStatus::Success))
    );
    match outcome {
        Ok(()) if built => {
            if !extra.is_empty() && !log.is_empty() {
                eprintln!("{log}");
            }
            Ok(program)
        }
        Err(error) if log.is_empty() => Err(Error::Build(error.to_string())),
        _ if log.is_empty() => Err(Error::Build("the compiler gave no reason".to_owned())),
        _ => Err(Error::Build(log)),
    }
}

/// NVIDIA's compiler ignores `#line`, and counts the lines of the whole source as `<kernel>`.
fn with_file_names(log: &str, source: &str) -> String {
    let locate = |message: &str| {
        let (number, rest) = message.strip_prefix("<kernel>:")?.split_once(':')?;
        let before: Vec<&str> = source.lines().take(number.parse().ok()?).collect();
        before.iter().rev().enumerate().find_map(|(line, text)| {
            Some(format!("{}:{line}:{rest}", text.strip_prefix("#line 1 ")?.trim_matches('"')))
        })
    };
    let lines = log.lines().map(|message| locate(message).unwrap_or_else(|| message.to_owned()));
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_the_whole_source_is_traced_to_its_file() {
        let source = Source::new().file(("a.cl", "one\ntwo\n")).file(("b.cl", "one\ntwo\nfault"));
        let line = 1 + source.0.lines().position(|line| line == "fault").unwrap();
        let log = with_file_names(&format!("<kernel>:{line}:1: error\nfault"), &source.0);
        assert_eq!(log, "b.cl:3:1: error\nfault");
    }
}
