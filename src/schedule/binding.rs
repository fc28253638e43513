//! A kernel with its arguments, some of which are resolved only when it is queued.

use std::sync::Mutex;

use super::memory::Counter;
use crate::device::{Argument, Device, Event, Kernel, Program, Range, Stream, lock};
use crate::error::{Result, require};

pub(super) enum Binding {
    Fixed(Argument),
    /// A buffer that alternates with the parity of the counter.
    Alternating([Argument; 2], Counter),
    /// The counter's value at launch time. The argument only gives the type.
    Count(Argument, Counter),
}

impl Binding {
    fn argument(&self) -> &Argument {
        match self {
            Self::Fixed(argument) | Self::Count(argument, _) => argument,
            Self::Alternating(pair, flips) => &pair[flips.parity()],
        }
    }
}

pub(super) struct BoundKernel {
    pub device: Device,
    pub name: String,
    trusted: usize,
    state: Mutex<(Kernel, Vec<Binding>)>,
}

impl BoundKernel {
    /// Checks the arguments and sets them. The first `trusted` are the crate's own.
    pub fn new(
        program: &Program,
        name: String,
        range: Range,
        bindings: Vec<Binding>,
        trusted: usize,
    ) -> Result<Self> {
        let kernel =
            Kernel::new(program, &name, range, bindings.iter().map(Binding::argument), trusted)?;
        let (device, state) = (program.device().clone(), Mutex::new((kernel, bindings)));
        Ok(Self { device, name, trusted, state })
    }

    /// Replaces consecutive arguments, starting with the one that the kernel calls `name`.
    pub fn set(&self, name: &str, arguments: Vec<Argument>) -> Result<()> {
        let (kernel, bindings) = &mut *lock(&self.state);
        let first = kernel.index_of(name)?;
        require!(first >= self.trusted, "`{name}` is set by the solver");
        require!(first + arguments.len() <= bindings.len(), "`{name}` has no offset after it");
        arguments
            .iter()
            .zip(first..)
            .try_for_each(|(argument, index)| kernel.check(index, argument))?;
        for (argument, index) in arguments.into_iter().zip(first..) {
            kernel.set(index, &argument)?;
            bindings[index] = Binding::Fixed(argument);
        }
        Ok(())
    }

    pub fn enqueue(&self, stream: &Stream, timed: bool) -> Result<Option<Event>> {
        let (kernel, bindings) = &mut *lock(&self.state);
        for (index, binding) in bindings.iter().enumerate() {
            match binding {
                Binding::Fixed(_) => {}
                Binding::Alternating(..) => kernel.set(index, binding.argument())?,
                Binding::Count(_, counter) => {
                    kernel.set_bytes(index, &counter.get().to_ne_bytes())?
                }
            }
            binding.argument().memory().map_or(Ok(()), |memory| memory.record_use(stream))?;
        }
        // SAFETY: whoever made the task has promised that the kernel stays inside its buffers.
        unsafe { kernel.enqueue(stream, timed) }
    }
}
