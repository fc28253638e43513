//! A kernel with its arguments and its range.

use std::ptr;

use ocl::core;
use ocl::ffi::{self, cl_mem};

use super::driver::{checked, failure};
use super::{Argument, Buffer, Device, Event, Program, Range, Stream};
use crate::error::{Error, Result, invalid, require, suggestion};
use crate::text::bytes;

pub(crate) struct Kernel {
    pub name: String,
    handle: core::Kernel,
    program: Program,
    range: Range,
    /// The number of leading arguments that the crate itself passes. See [`Argument::check`].
    trusted: usize,
}

impl Kernel {
    /// Checks the arguments and sets them. The caller must keep their memory alive.
    pub fn new<'a>(
        program: &Program,
        name: &str,
        range: Range,
        arguments: impl ExactSizeIterator<Item = &'a Argument> + Clone,
        trusted: usize,
    ) -> Result<Self> {
        let (parameters, given) = (program.parameters(name)?, arguments.len());
        let count = format!("`{name}` takes {} arguments, not {given}", parameters.len());
        match (parameters.get(given), parameters.last()) {
            (Some(missing), _) => return Err(invalid!("{count}: `{missing}` is missing")),
            (None, Some(last)) if given > parameters.len() => {
                return Err(invalid!("{count}: its last is `{last}`"));
            }
            _ => {
                require!(given == parameters.len(), "{count}");
            }
        }
        let range = fitted_range(program, name, range, trusted > 0)?;
        let handle = core::create_kernel(&program.compiled.handle, name)
            .map_err(failure(format_args!("creating the kernel `{name}`")))?;
        let mut kernel =
            Self { name: name.to_owned(), handle, program: program.clone(), range, trusted };
        kernel.require_local_memory(arguments.clone())?;
        for (index, argument) in arguments.enumerate() {
            kernel.check(index, argument).and_then(|()| kernel.set(index, argument))?;
        }
        Ok(kernel)
    }

    /// Queues one of the device layer's own kernels once.
    pub(super) fn run_builtin(
        program: &Program,
        name: &str,
        range: Range,
        arguments: &[Argument],
    ) -> Result<()> {
        let (mut kernel, stream) = (
            Self::new(program, name, range, arguments.iter(), arguments.len())?,
            program.device().stream(),
        );
        // SAFETY: those kernels check each index against a length, and Oclgrind checks them in CI.
        unsafe { kernel.enqueue(&stream, false) }.and_then(|_| stream.flush())
    }

    pub fn device(&self) -> &Device {
        self.program.device()
    }

    pub fn index_of(&self, parameter: &str) -> Result<usize> {
        let names: Vec<&str> =
            self.program.parameters(&self.name)?.iter().map(|p| p.name.as_str()).collect();
        let unknown = || {
            invalid!(
                "`{}` has no argument `{parameter}`; {}",
                self.name,
                suggestion(parameter, &names)
            )
        };
        names.iter().position(|&name| name == parameter).ok_or_else(unknown)
    }

    pub fn check(&self, index: usize, argument: &Argument) -> Result<()> {
        let parameter = &self.program.parameters(&self.name)?[index];
        let place = format_args!("argument {} of `{}` is `{parameter}`", index + 1, self.name);
        argument
            .check(parameter, self.device(), index < self.trusted, |name| {
                size_on_device(&self.program, name)
            })
            .map_err(|error| error.within(place))
    }

    fn require_local_memory<'a>(
        &self,
        arguments: impl Iterator<Item = &'a Argument>,
    ) -> Result<()> {
        let add = |sum: u64, argument: &Argument| match argument {
            Argument::Local(count, element) => {
                sum.saturating_add(count.saturating_mul(element.size) as u64)
            }
            _ => sum,
        };
        let needed = arguments.fold(self.program.signature(&self.name)?.local_bytes, add);
        let limit = self.device().info().local_memory;
        if needed > limit {
            let [needed, limit] = [needed as f64, limit as f64].map(bytes);
            return Err(Error::Memory(format!(
                "`{}` asks for {needed} of local memory, and a work-group has {limit}",
                self.name
            )));
        }
        Ok(())
    }

    /// Sets an argument that has passed [`Kernel::check`]. The caller must keep its memory alive.
    pub fn set(&mut self, index: usize, argument: &Argument) -> Result<()> {
        match argument {
            Argument::Value(bytes, element)
                if element.number.is_some_and(|number| number.1 == 3) && self.is_vector(index) =>
            {
                self.set_bytes(index, &[bytes, &bytes[..bytes.len() / 3]].concat())
            }
            Argument::Value(bytes, _) => self.set_bytes(index, bytes),
            Argument::Local(count, element) => {
                self.set_raw(index, count.max(&1) * element.size, ptr::null())
            }
            Argument::Buffer(memory, _) | Argument::Image(memory, _) => {
                self.set_raw(index, size_of::<cl_mem>(), ptr::from_ref(&memory.handle()).cast())
            }
        }
    }

    fn is_vector(&self, index: usize) -> bool {
        self.program.parameters(&self.name).is_ok_and(|all| all[index].number().is_some())
    }

    pub fn set_bytes(&mut self, index: usize, bytes: &[u8]) -> Result<()> {
        self.set_raw(index, bytes.len(), bytes.as_ptr())
    }

    fn set_raw(&mut self, index: usize, size: usize, value: *const u8) -> Result<()> {
        // SAFETY: the callers above pass null or `size` bytes, which OpenCL copies at once.
        let status =
            unsafe { ffi::clSetKernelArg(self.handle.as_ptr(), index as u32, size, value.cast()) };
        checked(status, &format_args!("setting argument {} of `{}`", index + 1, self.name))
    }

    /// Queues the kernel; an empty range queues nothing.
    ///
    /// # Safety
    /// With its present arguments the kernel must stay inside its buffers.
    pub unsafe fn enqueue(&mut self, stream: &Stream, timed: bool) -> Result<Option<Event>> {
        let (Range { items, group, .. }, kernel) = (&self.range, self.handle.as_ptr());
        if items.contains(&0) {
            return Ok(None);
        }
        // SAFETY: the caller has promised that the kernel stays inside its buffers.
        stream.enqueue(&format_args!("launching `{}`", self.name), timed, |queue, event| unsafe {
            ffi::clEnqueueNDRangeKernel(
                queue,
                kernel,
                3,
                ptr::null(),
                items.as_ptr(),
                group.as_ptr(),
                0,
                ptr::null(),
                event,
            )
        })
    }
}

/// Cuts the work-groups to the kernel's limits if the crate has chosen them, and their work-items
/// share no local memory. Any other range must fit as it is.
fn fitted_range(program: &Program, name: &str, range: Range, is_own: bool) -> Result<Range> {
    let (most, sides) = (program.largest_group(name)?, program.device().info().longest_sides);
    let (fitted, signature) = (range.within(most, sides), program.signature(name)?);
    require!(
        fitted == range || range.is_divisible || (is_own && !signature.has_local_memory()),
        "`{name}` has work-groups of {:?}, and the device allows it at most {most} work-items in one, \
         and {sides:?} along the axes",
        range.group
    );
    Ok(fitted)
}

/// The size of a type that a program defines. Only a kernel on the device can measure it.
fn size_on_device(program: &Program, type_name: &str) -> Result<usize> {
    let text = format!(
        "kernel void schlieren_measure(global ulong *size) {{ *size = sizeof({type_name}); }}"
    );
    let program = Program::build(
        program.device(),
        &program.compiled.source.clone().file(("measure", &text)),
    )?;
    let size = Buffer::<u64>::pooled(program.device(), "a type's size", 1)?;
    Kernel::run_builtin(
        &program,
        "schlieren_measure",
        Range::linear(1, 1),
        &[Argument::buffer(&size)],
    )?;
    Ok(size.to_vec()?[0] as usize)
}
