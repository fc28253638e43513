//! Binds a kernel to its arguments.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::memory::Counter;
use super::task::Action;
use super::{Memory, Task, WorkQueue};
use crate::device::{Buffer, Device, Event, Kernel, Pod, Program, Range, RawBuffer, lock};
use crate::error::Result;

enum Argument {
    Value(Vec<u8>),
    Buffer(RawBuffer),
    /// One buffer for each parity of the counter.
    Alternating([RawBuffer; 2], Counter),
    Count(Counter),
}

/// A kernel launch being described. Arguments are given in the kernel's order.
#[must_use = "a launch does nothing until it is made a task and scheduled"]
pub struct Launch {
    program: Program,
    name: String,
    range: Range,
    arguments: Vec<Argument>,
}

impl Launch {
    /// A launch of the kernel `name` over `range`.
    pub fn new(program: &Program, name: &str, range: Range) -> Self {
        Self { program: program.clone(), name: name.to_owned(), range, arguments: Vec::new() }
    }

    /// Passes a scalar, a vector or a struct.
    pub fn value<T: Pod>(self, value: T) -> Self {
        self.bytes(bytemuck::bytes_of(&value).to_vec())
    }

    /// Passes a value whose type is known only when the program is built.
    pub(crate) fn bytes(self, bytes: Vec<u8>) -> Self {
        self.with([Argument::Value(bytes)])
    }

    /// Passes a buffer.
    pub fn buffer<T: Pod>(self, buffer: &Buffer<T>) -> Self {
        self.with([Argument::Buffer(buffer.raw().clone())])
    }

    /// Passes each plane of the set that is current when the task is queued.
    pub fn current<T: Pod>(self, memory: &Memory<T>) -> Self {
        self.side(memory, 0)
    }

    /// Passes each plane of the set that is next when the task is queued.
    pub fn next<T: Pod>(self, memory: &Memory<T>) -> Self {
        self.side(memory, 1)
    }

    /// Passes, as a `ulong`, how often the memory has been flipped when the task is queued.
    pub fn flips<T>(self, memory: &Memory<T>) -> Self {
        self.with([Argument::Count(memory.flips.clone())])
    }

    /// Passes the waiting items of a queue. See [`WorkQueue`].
    pub fn consume<T: Pod>(self, queue: &WorkQueue<T>) -> Self {
        self.current(&queue.items).current(&queue.counts.cursors)
    }

    /// Passes the room for the queue's next round. See [`WorkQueue`].
    pub fn produce<T: Pod>(self, queue: &WorkQueue<T>) -> Self {
        self.next(&queue.items).next(&queue.counts.cursors).buffer(&queue.counts.limits)
    }

    /// Makes the task.
    ///
    /// # Safety
    /// The arguments must have the types that the kernel declares, and the kernel must stay inside
    /// its buffers: on a CPU device they lie in this process's memory.
    pub unsafe fn task(self) -> Result<Task> {
        let mut kernel = Kernel::new(&self.program, &self.name, self.arguments.len())?;
        for (index, argument) in self.arguments.iter().enumerate() {
            argument.bind(&mut kernel, index)?;
        }
        Ok(Task(Action::Launch(Arc::new(Bound {
            device: kernel.device().clone(),
            kernel: Mutex::new(kernel),
            launch: self,
        }))))
    }

    /// Makes the task of one of the crate's own kernels.
    pub(crate) fn builtin(self) -> Result<Task> {
        // SAFETY: the crate sizes these kernels' buffers itself, and Oclgrind checks them in CI.
        unsafe { self.task() }
    }

    fn side<T: Pod>(self, memory: &Memory<T>, side: usize) -> Self {
        let pairs = memory.sides[side].iter().zip(&memory.sides[1 - side]);
        self.with(pairs.map(|(even, odd)| {
            Argument::Alternating([even.raw().clone(), odd.raw().clone()], memory.flips.clone())
        }))
    }

    fn with(mut self, arguments: impl IntoIterator<Item = Argument>) -> Self {
        self.arguments.extend(arguments);
        self
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Launch({}, {:?})", self.name, self.range)
    }
}

impl Argument {
    fn bind(&self, kernel: &mut Kernel, index: usize) -> Result<()> {
        match self {
            Self::Value(bytes) => kernel.set_value(index, bytes),
            Self::Buffer(buffer) => kernel.set_buffer(index, buffer),
            Self::Alternating(pair, flips) => kernel.set_buffer(index, &pair[flips.parity()]),
            Self::Count(counter) => kernel.set_value(index, &counter.get().to_ne_bytes()),
        }
    }
}

/// A launch whose kernel exists and whose fixed arguments are set.
pub(super) struct Bound {
    pub device: Device,
    kernel: Mutex<Kernel>,
    launch: Launch,
}

impl Bound {
    pub fn name(&self) -> &str {
        &self.launch.name
    }

    pub fn enqueue(&self, timed: bool) -> Result<Option<Event>> {
        let mut kernel = lock(&self.kernel);
        for (index, argument) in self.launch.arguments.iter().enumerate() {
            if matches!(argument, Argument::Alternating(..) | Argument::Count(_)) {
                argument.bind(&mut kernel, index)?;
            }
        }
        // SAFETY: promised by the caller of `Launch::task`.
        unsafe { kernel.enqueue(self.launch.range, timed) }
    }
}
