//! A kernel whose arguments are checked and set, to be launched any number of times.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::memory::Counter;
use super::task::Action;
use super::{Launch, Task};
use crate::device::{
    Argument, Buffer, Device, Event, Image, Kernel, Pod, Stream, Texel, View, lock,
};
use crate::error::{Result, require};

pub(super) enum Binding {
    Fixed(Argument),
    /// One buffer for each parity of the counter.
    Alternating([Argument; 2], Counter),
    /// The counter's value, of which the argument is a sample.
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

/// A launch that is bound once, from [`Launch::prepare`]. Clones and its tasks share its arguments.
///
/// A change holds for the launches that are queued after it, and is checked like the first value.
#[derive(Clone)]
pub struct Prepared(Arc<Bound>);

pub(super) struct Bound {
    pub device: Device,
    pub name: String,
    trusted: usize,
    state: Mutex<(Kernel, Vec<Binding>)>,
}

impl Prepared {
    pub(super) fn new(Launch { program, name, range, arguments, trusted }: Launch) -> Result<Self> {
        let kernel =
            Kernel::new(&program, &name, range, arguments.iter().map(Binding::argument), trusted)?;
        Ok(Self(Arc::new(Bound {
            device: program.device().clone(),
            name,
            trusted,
            state: Mutex::new((kernel, arguments)),
        })))
    }

    /// The launch as a task, for a schedule.
    pub fn task(&self) -> Task {
        Task(Action::Launch(self.0.clone()))
    }

    /// Queues it once.
    pub fn run(&self) -> Result<()> {
        self.task().run()
    }

    /// Changes the argument that the kernel calls `name` to a value.
    pub fn set_value<T: Pod>(&self, name: &str, value: T) -> Result<()> {
        self.set(name, vec![Argument::value(value)])
    }

    /// Changes it to a buffer.
    pub fn set_buffer<T: Pod>(&self, name: &str, buffer: &Buffer<T>) -> Result<()> {
        self.set(name, vec![Argument::buffer(buffer)])
    }

    /// Changes it, and the offset after it, to a view.
    pub fn set_view<T: Pod>(&self, name: &str, view: &View<T>) -> Result<()> {
        self.set(name, vec![Argument::buffer(&view.buffer), Argument::value(view.offset as u64)])
    }

    /// Changes it to an image.
    pub fn set_image<T: Texel>(&self, name: &str, image: &Image<T>) -> Result<()> {
        self.set(name, vec![image.argument()])
    }

    fn set(&self, name: &str, arguments: Vec<Argument>) -> Result<()> {
        let (kernel, bindings) = &mut *lock(&self.0.state);
        let first = kernel.index_of(name)?;
        require!(first >= self.0.trusted, "`{name}` is set by the solver");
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
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prepared({})", self.0.name)
    }
}

impl Bound {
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
            binding.argument().memory().map_or(Ok(()), |memory| memory.lend_to(stream))?;
        }
        // SAFETY: promised by whoever made the task.
        unsafe { kernel.enqueue(stream, timed) }
    }
}
